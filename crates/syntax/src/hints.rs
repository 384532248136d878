//! Help for text that does not parse: slips of the hand, and habits from other languages.

use crate::cursor::{Cursor, is_name_byte};
use ferrotran_source::Fix;

const KEYWORDS: &str = "allocate associate call character close common complex contains continue \
    cycle deallocate dimension elseif enddo endif equivalence external function implicit inquire \
    integer interface logical module namelist nullify parameter print private procedure program \
    public read real return select subroutine where write";

pub const CUDA_FORTRAN: &str = "this is CUDA Fortran: name the file .cuf, or pass -cuda";
const CUDA_ATTRIBUTES: [&str; 6] = ["constant", "device", "managed", "pinned", "shared", "texture"];

impl Cursor<'_> {
    /// For the next token, where `wanted` was expected.
    pub fn foreign_habit(&self, wanted: &str) -> Option<&'static str> {
        Some(match (self.rest(), wanted) {
            ([b'<', b'<', b'<', ..], _) if !self.cuda => CUDA_FORTRAN,
            (rest, _) if !self.cuda && rest.starts_with(b"attributes(") => CUDA_FORTRAN,
            (rest, "an attribute")
                if CUDA_ATTRIBUTES.iter().any(|it| rest.starts_with(it.as_bytes())) =>
            {
                CUDA_FORTRAN
            }
            ([b'^', ..], _) => "a power is written `a**b`",
            ([b'&', b'&', ..], _) => "`&&` is written `.and.`",
            ([b'|', ..], _) => "`||` is written `.or.`",
            ([b'=', ..], "`)`") => "a test for equality is written `==`",
            ([b'{' | b'}', ..], _) => {
                "a block ends with a statement such as `end if`, and has no braces"
            }
            ([b':', ..], "`,`") if self.text.starts_with(b"do") => {
                "a loop is written `do i = first, last`"
            }
            _ => return None,
        })
    }

    /// Fortran's spelling of the next token, if that is an operator of another language.
    pub fn foreign_operator(&self, wanted: &str) -> Option<Fix> {
        let (length, replacement) = match (self.rest(), wanted) {
            ([b'^', ..], _) => (1, "**"),
            ([b'&', b'&', ..], _) => (2, ".and."),
            ([b'|', b'|', ..], _) => (2, ".or."),
            ([b'=', ..], "`)`") => (1, "=="),
            _ => return None,
        };
        Some(Fix { span: self.span_ahead(length), replacement: replacement.into() })
    }

    /// The keyword that the first word of a statement is probably a slip for.
    pub fn likely_keyword(&self) -> Option<Fix> {
        let word = str::from_utf8(&self.text[self.at..self.run_end(self.at, is_name_byte)]).ok()?;
        let (distance, closest) =
            KEYWORDS.split(' ').map(|it| (strsim::osa_distance(word, it), it)).min()?;
        let keyword = match word {
            "elif" | "elsif" => "else if",
            _ if (1..=word.len() / 4).contains(&distance) => closest,
            _ => return None,
        };
        Some(Fix { span: self.span_ahead(word.len()), replacement: keyword.into() })
    }

    /// At the start of a statement that no keyword fits.
    pub fn likely_statement(&self) -> Option<String> {
        let word = str::from_utf8(&self.text[self.at..self.run_end(self.at, is_name_byte)]).ok()?;
        let mut after = *self;
        after.skip_name();
        let has_arguments = after.skip_brackets();
        Some(match (word, after.rest()) {
            ("for" | "while", _) => {
                "loops are written `do i = first, last` or `do while (test)`".into()
            }
            (_, [operator @ (b'+' | b'-' | b'*' | b'/'), b'=', ..]) => {
                format!("there is no `{0}=`; write `x = x {0} ...`", char::from(*operator))
            }
            (_, [b'.', b'a'..=b'z', ..]) => {
                "a component is selected with `%`, as in `point%x`".into()
            }
            _ if let Some(keyword) = self.likely_keyword() => {
                format!("did you mean `{}`?", keyword.replacement)
            }
            (_, []) if has_arguments => format!("a subroutine is called with `call {word}(...)`"),
            _ => return None,
        })
    }
}
