//! What a command printed. A short text is in memory and a long one on disk.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

/// Standard output and error, in the order written.
#[derive(Debug)]
pub enum Transcript {
    /// The text so far, and the folder in which it gets a nameless file if it grows long.
    Short(Vec<u8>, PathBuf),
    Long(File),
}

impl Transcript {
    /// A text of more bytes than this goes to disk.
    pub const MAX_SHORT: usize = 4 << 10;

    pub fn new(folder: &Path) -> Self {
        Self::Short(Vec::new(), folder.into())
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Short(text, _) if text.is_empty())
    }

    /// Reads the text from its start.
    pub fn reader(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(match self {
            Self::Short(text, _) => Box::new(&text[..]),
            Self::Long(file) => {
                (&mut &*file).rewind()?;
                Box::new(file)
            }
        })
    }
}

impl Default for Transcript {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl From<Vec<u8>> for Transcript {
    fn from(text: Vec<u8>) -> Self {
        Self::Short(text, PathBuf::new())
    }
}

impl Write for Transcript {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Long(file) => file.write(bytes),
            Self::Short(text, _) if text.len() + bytes.len() <= Self::MAX_SHORT => {
                text.write(bytes)
            }
            Self::Short(text, folder) => {
                // The temporary folder may be in memory, so it only serves if a command removed ours.
                let mut file = tempfile::tempfile_in(folder).or_else(|_| tempfile::tempfile())?;
                file.write_all(text)?;
                *self = Self::Long(file);
                self.write(bytes)
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
