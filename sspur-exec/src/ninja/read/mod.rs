//! Turns the text of build files and dyndep files into a [`Manifest`](super::manifest::Manifest).

mod build_file;
mod dyndep;
mod lexer;
#[cfg(test)]
mod tests;

pub use build_file::{parse, read};
pub use dyndep::Dyndeps;

/// The major and minor numbers at the start of a version such as `1.10.2.git`.
fn version_numbers(version: &[u8]) -> (u32, u32) {
    let mut numbers = version.split(|&byte| byte == b'.').map(|part| {
        let digits = part.iter().take_while(|byte| byte.is_ascii_digit());
        digits.fold(0u32, |number, digit| {
            let digit = u32::from(digit - b'0');
            number.saturating_mul(10).saturating_add(digit)
        })
    });
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
}
