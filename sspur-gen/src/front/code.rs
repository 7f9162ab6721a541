//! A package's lowered code in its stored form: a light index, and IR that stays encoded.

use sspur_graph::binary;
use sspur_ir::{Definition, Lowered, Main};
use sspur_syntax::LineIndex;

pub struct Code {
    /// Their `code` is empty; it is in [`Code::bytes`].
    pub definitions: Vec<Definition>,
    pub main: Option<Main>,
    /// Where each definition's code and its row of lines start in `stored`, and where the last ends.
    starts: Vec<usize>,
    /// Every definition's code and row, then the index, then where the index starts.
    stored: Vec<u8>,
}

impl Code {
    pub(super) fn new(
        Lowered {
            mut definitions,
            main,
            ..
        }: Lowered,
        source: &str,
    ) -> Code {
        let (mut stored, mut starts) = (Vec::new(), vec![0]);
        let lines = LineIndex::new(source);
        for definition in &mut definitions {
            stored.extend(std::mem::take(&mut definition.code));
            starts.push(stored.len());
            let positions = std::mem::take(&mut definition.positions);
            positions.write_row(&definition.symbol, source, &lines, &mut stored);
            starts.push(stored.len());
        }
        let index_start = stored.len() as u64;
        binary::encode_into(&(&definitions, main, &starts), &mut stored);
        stored.extend(index_start.to_le_bytes());
        stored.shrink_to_fit();
        Code {
            definitions,
            main,
            starts,
            stored,
        }
    }

    pub(super) fn from_stored(stored: Vec<u8>) -> Option<Code> {
        let (rest, index_start) = stored.split_last_chunk()?;
        let (definitions, main, starts) =
            binary::decode(rest.get(u64::from_le_bytes(*index_start) as usize..)?).ok()?;
        Some(Code {
            definitions,
            main,
            starts,
            stored,
        })
    }

    pub(super) fn stored(&self) -> &[u8] {
        &self.stored
    }

    /// The encoded IR of the definition at `index`.
    pub fn bytes(&self, index: usize) -> &[u8] {
        self.piece(2 * index)
    }

    /// The row of the table of lines for the definition at `index`.
    pub fn lines(&self, index: usize) -> &[u8] {
        self.piece(2 * index + 1)
    }

    fn piece(&self, index: usize) -> &[u8] {
        &self.stored[self.starts[index]..self.starts[index + 1]]
    }
}
