//! Fixed source form (6.3.3), with the tab format.

use crate::assemble::{Assembler, directive_kind, gnu_attributes, is_conditional};
use crate::text::{Text, is_blank};
use crate::{Diagnostic, Options, StatementKind};

/// The columns before the statement field.
const MARGIN: usize = 6;

/// Where the parts of a line lie.
pub(crate) struct Fields {
    label_end: usize,
    pub continues: bool,
    pub body: usize,
}

impl Fields {
    pub fn of(line: &[u8]) -> Fields {
        if let Some(tab) = line.iter().take(MARGIN).position(|&byte| byte == b'\t') {
            let continues = matches!(line.get(tab + 1), Some(b'1'..=b'9'));
            return Fields { label_end: tab, continues, body: tab + 1 + usize::from(continues) };
        }
        Fields {
            label_end: line.len().min(MARGIN - 1),
            continues: line.get(MARGIN - 1).is_some_and(|&mark| !is_blank(mark) && mark != b'0'),
            body: line.len().min(MARGIN),
        }
    }
}

pub(crate) fn read(lines: &[Text], options: &Options, out: &mut Assembler) {
    let width = options.fixed_line_length.map(|limit| limit.saturating_sub(MARGIN));
    let mut open = None;
    for line in lines {
        let fields = Fields::of(&line.bytes);
        let end = width.map_or(line.len(), |width| line.len().min(fields.body + width));
        let is_comment = matches!(line.bytes.first(), Some(b'c' | b'C' | b'*' | b'!'));
        let attributes = gnu_attributes(line, 1, None, options).filter(|_| is_comment);
        if let Some(start) = attributes {
            out.begin(StatementKind::GnuAttributes, Text::default());
            out.feed(line, start..end);
            open = Some(StatementKind::GnuAttributes);
            continue;
        } else if is_comment
            && fields.continues
            && open.is_some()
            && gnu_attributes(line, 1, open, options).is_some()
        {
            out.feed(line, fields.body..end);
            continue;
        }
        let Some((kind, label_start)) = classify(line, &fields, options) else { continue };
        let first = line.skip_blanks(label_start);
        let is_mark = fields.continues && first + 1 == fields.body;
        if first >= end || (line.bytes[first] == b'!' && !is_mark) {
            continue;
        }
        let mut label = Text::default();
        for at in (label_start..fields.label_end).filter(|&at| !is_blank(line.bytes[at])) {
            label.push(line.bytes[at], line.origins[at]);
        }
        if !label.bytes.iter().all(u8::is_ascii_digit) {
            if !line.has_word(first, "include") {
                let message = "columns 1 to 5 of a fixed-form line can hold only a label";
                let help = "if the file is in free form, name it .f90 or pass -ffree-form";
                out.diagnostics
                    .push(Diagnostic::error(label.span_from(0), message).with_help(help));
                return;
            }
            out.begin(kind, Text::default());
            out.feed(line, first..end);
            continue;
        }
        if !fields.continues {
            out.begin(kind, label);
            open = Some(kind);
        } else if label.len() > 0 {
            out.error(label.span_from(0), "a continuation line cannot have a label");
        } else if open != Some(kind) {
            out.error(line.span(first..first + 1), "this line has nothing to continue");
            continue;
        }
        out.feed(line, fields.body..end);
        for _ in end - fields.body..width.unwrap_or(0) {
            if !out.in_literal() || !options.pads_lines {
                break;
            }
            out.push(b' ', line.origins[end - 1]);
        }
    }
}

/// What a line holds and where its label field starts; `None` for a comment.
fn classify(line: &Text, fields: &Fields, options: &Options) -> Option<(StatementKind, usize)> {
    match line.bytes.first()? {
        b'c' | b'C' | b'*' | b'!' => {
            if let Some(kind) = directive_kind(line, 1, options) {
                return Some((kind, MARGIN - 1));
            }
            let mut label = line.bytes.get(2..fields.label_end)?.iter();
            let conditional = is_conditional(line, 1, options)
                && label.all(|&byte| is_blank(byte) || byte.is_ascii_digit());
            conditional.then_some((StatementKind::Code, 2))
        }
        b'd' | b'D' => options.d_lines_as_code.then_some((StatementKind::Code, 1)),
        _ => Some((StatementKind::Code, 0)),
    }
}
