//! Tells packed data by its bytes.

use bstr::ByteSlice;

use super::compression::Compression;

/// The record that ends a zip, without its comment.
const ZIP_END: usize = 22;
/// A script or a program: what a zip is appended to, to make it run.
const LAUNCHERS: [&[u8]; 3] = [b"#!", b"MZ", b"\x7fELF"];

/// How each kind of packed data that has no decoder here starts.
const CLOSED: &[(&[u8], &str)] = &[
    (b"7z\xBC\xAF\x27\x1C", "a 7z archive"),
    (b"Rar!\x1A\x07", "a RAR archive"),
    (b"MSCF\0\0\0\0", "a cabinet archive"),
    (b"\xED\xAB\xEE\xDB", "an RPM package"),
    (b"xar!\0", "a xar archive"),
    (b"hsqs", "a SquashFS image"),
    (b"PACK\0\0\0\x02", "a git pack"),
    (b"# v2 git bundle\n", "a git bundle"),
    (b"# v3 git bundle\n", "a git bundle"),
    (b"\x04\x22\x4D\x18", "LZ4 data"),
    (b"\x02\x21\x4C\x18", "LZ4 data"),
    (b"LZIP\x01", "lzip data"),
    (b"\x89LZO\0", "lzop data"),
    (b"\x5D\0\0", "LZMA data"),
    (b"\xFF\x06\0\0sNaPpY", "Snappy data"),
    (b"\x1F\x9D\x90", "compress (.Z) data"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Zip,
    /// A zip that follows other content, such as a launcher.
    AppendedZip,
    /// A script that unpacks the compressed data after it, which starts at this offset.
    Installer(usize),
    Tar,
    Deb,
    Pdf,
    Compressed(Compression),
    /// Known to be packed, and not opened.
    Closed(&'static str),
}

impl Format {
    pub fn of(content: &[u8]) -> Option<Self> {
        let is_tar = matches!(content.get(257..263), Some(b"ustar\0" | b"ustar "));
        Some(match content {
            [b'P', b'K', 3, 4, ..] => Self::Zip,
            _ if let Some(compression) = Compression::of(content) => Self::Compressed(compression),
            _ if is_tar && content[..257].contains(&0) => Self::Tar,
            _ if content.starts_with(b"!<arch>\ndebian-binary") => Self::Deb,
            _ if content.trim_ascii_start().starts_with(b"%PDF-") => Self::Pdf,
            _ if let Some(what) = closed(content) => Self::Closed(what),
            _ if ends_with_zip(content) => Self::AppendedZip,
            _ => Self::Installer(payload_start(content)?),
        })
    }

    /// Brotli has no mark of its own, so only a file's name tells.
    pub fn of_file(name: &[u8], content: &[u8]) -> Option<Self> {
        let is_brotli = || name.ends_with(b".br") && !content.is_utf8();
        Self::of(content).or_else(|| is_brotli().then_some(Self::Closed("Brotli data")))
    }

    /// Whether the file may hold plain text beside what is packed in it.
    pub fn is_partly_plain(self) -> bool {
        matches!(self, Self::AppendedZip | Self::Installer(_) | Self::Pdf | Self::Closed(_))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Zip | Self::AppendedZip => "zip",
            Self::Installer(_) => "self-extracting",
            Self::Tar => "tar",
            Self::Deb => "deb",
            Self::Pdf => "PDF",
            Self::Compressed(compression) => compression.name(),
            Self::Closed(what) => what,
        }
    }

    /// What to call data that has no name of its own in the file `name`.
    pub fn inner_name(self, name: &[u8]) -> &[u8] {
        match self {
            Self::Compressed(compression) => name.strip_suffix(compression.suffix()).unwrap_or_default(),
            Self::Pdf => name,
            _ => b"",
        }
    }
}

fn closed(content: &[u8]) -> Option<&'static str> {
    let first = content.first()?;
    let marked = CLOSED.iter().find(|(mark, _)| mark[0] == *first && content.starts_with(mark));
    let is_disk_image = || content.last_chunk::<512>().is_some_and(|end| end.starts_with(b"koly\0\0\0\x04"));
    marked.map(|(_, what)| *what).or_else(|| is_disk_image().then_some("an Apple disk image"))
}

/// The first line of a script that starts compressed data. It lies before the first zero byte, which text lacks.
fn payload_start(content: &[u8]) -> Option<usize> {
    let zero = content.starts_with(b"#!").then(|| memchr::memchr(0, content))??;
    let mut starts = memchr::memchr_iter(b'\n', &content[..zero]).map(|line_end| line_end + 1);
    starts.find(|&start| Compression::of(&content[start..]).is_some())
}

/// Every version of every file is asked, so only a launcher is searched as far as the longest comment reaches.
fn ends_with_zip(content: &[u8]) -> bool {
    let is_launcher = LAUNCHERS.iter().any(|mark| content.starts_with(mark));
    let from = content.len().saturating_sub(ZIP_END + if is_launcher { u16::MAX.into() } else { 256 });
    memchr::memrchr_iter(5, &content[from..]).any(|at| {
        let (before, end) = content.split_at((from + at).saturating_sub(2));
        let Some(end) = end.first_chunk::<ZIP_END>().filter(|end| end.starts_with(b"PK\x05\x06")) else {
            return false;
        };
        let directory_size = u32::from_le_bytes([end[12], end[13], end[14], end[15]]) as usize;
        let lies_back = |distance: usize, mark: &[u8]| {
            before.len().checked_sub(distance).is_some_and(|start| before[start..].starts_with(mark))
        };
        // The directory comes just before, or else zip64's pointer to it.
        lies_back(directory_size, b"PK\x01\x02") || lies_back(20, b"PK\x06\x07")
    })
}
