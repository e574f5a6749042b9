//! Compressed streams: any number of frames, with the zero padding that tape formats add.

use std::io::{self, ErrorKind, Read};

use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;
use lzma_rust2::XzReader;
use ruzstd::decoding::errors::FrameDecoderError;
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

use crate::secrets::MAX_FILE_BYTES;
use crate::secrets::bytes::leading;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    Gzip,
    Xz,
    Bzip2,
    Zstd,
}

impl Compression {
    pub fn of(content: &[u8]) -> Option<Self> {
        match content {
            [0x1F, 0x8B, 8, ..] => Some(Self::Gzip),
            [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            // Text can start with `BZh`, so the mark of a block or of the end must follow.
            [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..]
                if rest.starts_with(b"1AY&SY") || rest.starts_with(b"\x17rE8P\x90") =>
            {
                Some(Self::Bzip2)
            }
            _ => past_notes(content).starts_with(b"\x28\xB5\x2F\xFD").then_some(Self::Zstd),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Xz => "xz",
            Self::Bzip2 => "bzip2",
            Self::Zstd => "zstd",
        }
    }

    pub fn suffix(self) -> &'static [u8] {
        match self {
            Self::Gzip => b".gz",
            Self::Xz => b".xz",
            Self::Bzip2 => b".bz2",
            Self::Zstd => b".zst",
        }
    }
}

/// Passes over zstd's skippable frames, which hold notes such as an index.
fn past_notes(mut content: &[u8]) -> &[u8] {
    while let [0x50..=0x5F, 0x2A, 0x4D, 0x18, a, b, c, d, rest @ ..] = content
        && let Some(after) = rest.get(u32::from_le_bytes([*a, *b, *c, *d]) as usize..)
    {
        content = after;
    }
    content
}

/// Reads what the frames at the start of some data expand to.
pub struct Frames<'a> {
    current: Option<Frame<'a>>,
    /// What follows the last frame that was read to its end.
    pub rest: &'a [u8],
}

enum Frame<'a> {
    Gzip(Box<GzDecoder<&'a [u8]>>),
    Xz(Box<XzReader<&'a [u8]>>),
    Bzip2(BzDecoder<&'a [u8]>),
    Zstd(Box<StreamingDecoder<&'a [u8], FrameDecoder>>),
}

impl<'a> Frames<'a> {
    pub fn new(content: &'a [u8]) -> Self {
        Self { current: None, rest: content }
    }
}

impl Read for Frames<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let frame = match (&mut self.current, Compression::of(self.rest)) {
                (Some(frame), _) => frame,
                (none, Some(compression)) => none.insert(Frame::start(compression, self.rest)?),
                (None, None) => return Ok(0),
            };
            let (length, unread) = frame.read(buffer)?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            (self.current, self.rest) = (None, &unread[leading(unread, |byte| byte == 0)..]);
        }
    }
}

impl<'a> Frame<'a> {
    fn start(compression: Compression, content: &'a [u8]) -> io::Result<Self> {
        Ok(match compression {
            Compression::Gzip => Self::Gzip(Box::new(GzDecoder::new(content))),
            // This reader goes through further frames and padding by itself.
            Compression::Xz => Self::Xz(Box::new(XzReader::new(content, true))),
            Compression::Bzip2 => Self::Bzip2(BzDecoder::new(content)),
            Compression::Zstd => {
                match StreamingDecoder::new_with_max_window_size(past_notes(content), MAX_FILE_BYTES as u64) {
                    Ok(decoder) => Self::Zstd(Box::new(decoder)),
                    Err(
                        FrameDecoderError::WindowSizeTooBig { .. }
                        | FrameDecoderError::DictNotProvided { .. },
                    ) => return Err(ErrorKind::Unsupported.into()),
                    Err(error) => return Err(io::Error::other(error)),
                }
            }
        })
    }

    /// Also gives the input that is left.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<(usize, &'a [u8])> {
        Ok(match self {
            Self::Gzip(decoder) => (decoder.read(buffer)?, *decoder.get_ref()),
            Self::Xz(decoder) => (decoder.read(buffer)?, *decoder.inner()),
            Self::Bzip2(decoder) => (decoder.read(buffer)?, *decoder.get_ref()),
            Self::Zstd(decoder) => (decoder.read(buffer)?, *decoder.get_ref()),
        })
    }
}
