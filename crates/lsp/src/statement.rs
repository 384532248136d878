//! The part of a statement that has been typed before the cursor, which as a rule does not parse.

use ferrotran_source::{Options, SourceMap, read_statements};

/// Stands for the cursor while the text is read. It is lost if it lies in a comment or a string.
const CURSOR: u8 = b'`';

/// In lower case, on one line, and with its strings empty.
pub(crate) struct Unfinished(String);

/// An argument list that has not been closed.
pub(crate) struct OpenCall {
    pub callee: Vec<String>,
    /// How many arguments come before the one at the cursor.
    pub position: usize,
    /// Those of the earlier arguments.
    pub keywords: Vec<String>,
    /// That of the argument at the cursor.
    pub keyword: Option<String>,
}

pub(crate) enum UseStatement<'s> {
    LacksModule,
    Lists { module: &'s str },
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || character == '$'
}

/// What comes before the name that ends the text, and that name.
fn split_last_name(text: &str) -> (&str, &str) {
    text.split_at(text.trim_end_matches(is_name_character).len())
}

/// The names of the designator that ends the text, as `a` and `b` of `a(i)%b`.
fn designator(mut text: &str) -> Vec<String> {
    let mut names = Vec::new();
    loop {
        let mut depth = 0;
        text = text.trim_end_matches(|character| {
            depth += i32::from(matches!(character, ')' | ']'));
            let is_inside = depth > 0 || character == ' ';
            depth -= i32::from(matches!(character, '(' | '[') && depth > 0);
            is_inside
        });
        let (before, name) = split_last_name(text);
        names.insert(0, name.into());
        match before.trim_end().strip_suffix('%') {
            Some(parent) => text = parent,
            None => return names,
        }
    }
}

fn keyword_of(argument: &str) -> Option<String> {
    let (name, value) = argument.split_once('=')?;
    let name = name.trim();
    (name.chars().all(is_name_character) && !value.starts_with(['=', '>'])).then(|| name.into())
}

impl Unfinished {
    /// The source's own reader joins the lines, so all its rules of form apply.
    pub fn before_cursor(text: &[u8], options: &Options) -> Option<Unfinished> {
        let lines =
            text.split_inclusive(|&byte| byte == b'\n').filter(|line| !line.starts_with(b"#"));
        let mut code: Vec<u8> = lines.flatten().copied().collect();
        if text.rsplit(|&byte| byte == b'\n').next()?.starts_with(b"#") {
            return None;
        }
        code.push(CURSOR);
        let options = Options {
            preprocess: false,
            skips_missing_includes: true,
            openmp: true,
            openacc: true,
            ..options.clone()
        };
        let mut sources = SourceMap::new();
        let file = sources.add("", &code);
        let statement = read_statements(&mut sources, file, &options).0.pop()?;
        let text = statement.text().strip_suffix(&[CURSOR])?;
        let mut typed = String::new();
        let mut quote = None;
        for (at, &byte) in text.iter().enumerate() {
            match (quote, byte) {
                (None, b'\'' | b'"') => quote = Some(byte),
                (None, _) => typed.push(char::from(byte)),
                (Some(open), _) if open == byte => {
                    quote = None;
                    typed.push_str("''");
                }
                (Some(_), _) => {}
            }
            // Fixed form has lost its blanks, but people part words with them all the same.
            if quote.is_none() && statement.has_gap_before(at + 1) && !typed.ends_with(' ') {
                typed.push(' ');
            }
        }
        Some(Unfinished(typed))
    }

    /// The start of the name at the cursor.
    pub fn word(&self) -> &str {
        split_last_name(&self.0).1
    }

    fn before_word(&self) -> &str {
        split_last_name(&self.0).0.trim_end()
    }

    pub fn is_first_word(&self) -> bool {
        self.before_word().is_empty()
    }

    pub fn starts_argument(&self) -> bool {
        self.before_word().ends_with(['(', ','])
    }

    /// What stands before the `%`, if the word follows one.
    pub fn parent(&self) -> Option<Vec<String>> {
        self.before_word().strip_suffix('%').map(designator)
    }

    pub fn as_use(&self) -> Option<UseStatement<'_>> {
        let rest = self.0.strip_prefix("use").filter(|rest| rest.starts_with([' ', ',', ':']))?;
        let rest = rest.split_once("::").map_or(rest, |(_, after)| after).trim_start();
        match rest.split_once(',') {
            _ if rest.starts_with(['=', '(', '%']) => None,
            Some((module, _)) => Some(UseStatement::Lists { module: module.trim() }),
            None => Some(UseStatement::LacksModule),
        }
    }

    /// Innermost first.
    pub fn open_calls(&self) -> Vec<OpenCall> {
        // For each open bracket, its place and those of its commas.
        let mut open: Vec<Vec<usize>> = Vec::new();
        for (at, character) in self.0.char_indices() {
            match (character, open.last_mut()) {
                ('(' | '[', _) => open.push(vec![at]),
                (')' | ']', _) => _ = open.pop(),
                (',', Some(marks)) => marks.push(at),
                _ => {}
            }
        }
        let call = |marks: Vec<usize>| OpenCall {
            callee: designator(&self.0[..marks[0]]),
            position: marks.len() - 1,
            keywords: marks
                .windows(2)
                .filter_map(|pair| keyword_of(&self.0[pair[0] + 1..pair[1]]))
                .collect(),
            keyword: marks.last().and_then(|&last| keyword_of(&self.0[last + 1..])),
        };
        open.into_iter().rev().map(call).collect()
    }
}
