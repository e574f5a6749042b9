/* Stands in for git.exe and sh.exe: has relay.py run Linux's program of the same name. That file has the protocol. */
#include <winsock2.h>
#include <windows.h>

static SOCKET relay;

static void send_word(const wchar_t *word) {
    int size = (int)(wcslen(word) * sizeof *word);
    send(relay, (char *)&size, sizeof size, 0);
    send(relay, (const char *)word, size, 0);
}

static DWORD WINAPI send_input(void *input) {
    char bytes[4096];
    DWORD count;
    while (ReadFile(input, bytes, sizeof bytes, &count, NULL) && count > 0) send(relay, bytes, (int)count, 0);
    return (DWORD)shutdown(relay, SD_SEND);
}

static BOOL receive(void *bytes, int size) {
    for (int got = 0, more; got < size; got += more) {
        if ((more = recv(relay, (char *)bytes + got, size - got, 0)) <= 0) return FALSE;
    }
    return TRUE;
}

int wmain(int count, wchar_t **arguments) {
    WSADATA winsock;
    WSAStartup(MAKEWORD(2, 2), &winsock);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(7007), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    relay = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(relay, (struct sockaddr *)&address, sizeof address) != 0) return 127;

    static wchar_t folder[32768];
    GetCurrentDirectoryW(ARRAYSIZE(folder), folder);
    send_word(folder);
    for (wchar_t *variable = GetEnvironmentStringsW(); *variable; variable += wcslen(variable) + 1) send_word(variable);
    send_word(L"");
    send(relay, (char *)&count, sizeof count, 0);
    for (int index = 0; index < count; index++) send_word(arguments[index]);
    CreateThread(NULL, 0, send_input, GetStdHandle(STD_INPUT_HANDLE), 0, NULL);

    static char bytes[65536];
    struct { int stream, size; } frame;
    while (receive(&frame, sizeof frame)) {
        if (frame.stream == 0) return frame.size;
        DWORD written;
        HANDLE output = GetStdHandle(frame.stream == 1 ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
        if (!receive(bytes, frame.size) || !WriteFile(output, bytes, (DWORD)frame.size, &written, NULL)) break;
    }
    return 127;
}
