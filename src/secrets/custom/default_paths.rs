//! The paths that gitleaks' default configuration leaves out, and so `useDefault = true` does.

use bstr::ByteSlice;

use crate::secrets::bytes::is_one_of;

/// Pictures, fonts, office documents and binaries, in any letter case.
const EXTENSIONS: &[&str] = &[
    "bin", "bmp", "doc", "docx", "eot", "exe", "gif", "gltf", "jpeg", "jpg", "otf", "pdb", "pdf", "png",
    "socket", "suo", "svg", "tif", "tiff", "ttf", "v2", "vsidx", "woff", "woff2", "wsuo", "xls", "xlsx",
];
/// Lock files and what build tools generate.
const FILE_NAMES: &[&str] = &[
    "Pipfile.lock",
    "deno.lock",
    "gradle.lockfile",
    "gradlew",
    "gradlew.bat",
    "javascript.json",
    "mvnw",
    "mvnw.cmd",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "pnpm-lock.yaml",
    "poetry.lock",
    "yarn.lock",
];
const ENDINGS: &[&str] = &[".gem", "go.mod", "go.sum", "go.work", "go.work.sum"];
const FRAGMENTS: &[&str] = &["Database.refactorlog", "gitleaks.toml", "verification-metadata.xml"];
/// What Go and Bundler put in `vendor/`.
const VENDORED: &[&str] = &[
    "bundle",
    "github.com",
    "google.golang.org",
    "gopkg.in",
    "istio.io",
    "k8s.io",
    "modules.txt",
    "ruby",
    "sigs.k8s.io",
];
const SCRIPT_LIBRARIES: &[&str] = &["angular", "bootstrap", "jquery", "plotly", "swagger-ui", "swaggerui"];

pub fn has(path: &[u8]) -> bool {
    let path = path.to_str_lossy();
    let parts: Vec<&str> = path.split('/').collect();
    let name = parts[parts.len() - 1];
    name.rsplit_once('.').is_some_and(|(_, extension)| is_one_of(extension.as_bytes(), EXTENSIONS))
        || FILE_NAMES.contains(&name)
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
        || FRAGMENTS.iter().any(|fragment| path.contains(fragment))
        || is_script_library(name)
        || (0..parts.len()).any(|start| is_dependency(&parts[start..]))
}

fn is_script_library(name: &str) -> bool {
    SCRIPT_LIBRARIES.iter().any(|library| name.starts_with(library))
        && (name.ends_with(".js") || name.ends_with(".js.map"))
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte))
}

/// Do these parts of a path start with a folder that a package manager fills?
fn is_dependency(parts: &[&str]) -> bool {
    let is = |part: &str, names: &[&str]| is_one_of(part.as_bytes(), names);
    let is_lib = |part: &str| is(part, &["lib", "lib64"]);
    match *parts {
        ["node_modules" | "bower_components", ..] => true,
        ["vendor", "golang.org", "x", ..] | [".mvn", "wrapper", "MavenWrapperDownloader.java"] => true,
        ["vendor", package, ..] => VENDORED.contains(&package),
        [root, lib, ..] if is(root, &["env", "venv", "virtualenv"]) && is_lib(lib) => true,
        [lib, python, ..] if is_lib(lib) => {
            python.to_lowercase().strip_prefix("python").is_some_and(is_minor_version)
        }
        [python, version, lib, ..] if is(python, &["python"]) && is_lib(lib) => is_minor_version(version),
        [first, ..] => {
            let package = first.strip_suffix(".dist-info").and_then(|package| package.rsplit_once('-'));
            package.is_some_and(|(_, version)| is_version(version))
        }
        [] => false,
    }
}

fn is_minor_version(text: &str) -> bool {
    is_version(text) && text.contains('.')
}

fn is_version(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}
