//! Free source form (6.3.2).

use crate::assemble::{Assembler, directive_kind, gnu_attributes, is_conditional};
use crate::text::{Text, is_blank};
use crate::{Diagnostic, Options, Span, StatementKind};

pub(crate) fn read(lines: &[Text], options: &Options, out: &mut Assembler) {
    // The statement that the last line left open, and its `&`.
    let mut open: Option<(StatementKind, Span)> = None;
    // The last line was only a sentinel and its `&`, as in `!$acc&`, so it need not be continued.
    let mut may_have_ended = false;
    for line in lines {
        let Some((kind, mut start)) = classify(line, options, open.map(|(kind, _)| kind), out)
        else {
            continue;
        };
        if std::mem::take(&mut may_have_ended) && line.bytes[start] != b'&' {
            open = None;
        }
        match open {
            Some((open_kind, _)) if open_kind == kind => {
                if line.bytes[start] == b'&' {
                    start += 1;
                } else if !out.in_literal() {
                    out.push(b' ', line.origins[start]);
                }
                let is_lone_mark = line.bytes.get(line.skip_blanks(start)).is_none();
                if is_lone_mark {
                    may_have_ended =
                        kind != StatementKind::Code && !is_blank(line.bytes[start - 2]);
                    continue;
                }
            }
            Some((_, ampersand)) => {
                let message = "a directive and a statement cannot continue each other";
                let error = Diagnostic::error(line.span_from(line.skip_blanks(0)), message);
                out.diagnostics.push(error.with_label(ampersand, "continued from here"));
                out.begin(kind, Text::default());
            }
            None => out.begin(kind, Text::default()),
        }
        let stop = out.feed(line, start..line.len());
        let continued = line.bytes.get(stop) == Some(&b'&');
        open = continued.then(|| (kind, line.span(stop..stop + 1)));
        let width = line.bytes[..stop + usize::from(continued)].trim_ascii_end().len();
        if let Some(limit) = options.free_line_length.filter(|&limit| width > limit) {
            out.error(
                line.span(limit..width),
                &format!("this line is longer than {limit} columns"),
            );
        }
    }
    if let Some((_, ampersand)) = open.filter(|_| !may_have_ended) {
        out.error(ampersand, "the file ends after this `&`");
    }
}

/// What a line holds and where that starts; `None` for a comment.
fn classify(
    line: &Text,
    options: &Options,
    open: Option<StatementKind>,
    out: &mut Assembler,
) -> Option<(StatementKind, usize)> {
    let first = line.skip_blanks(0);
    if *line.bytes.get(first)? != b'!' {
        return Some((StatementKind::Code, first));
    } else if let Some(start) = gnu_attributes(line, first + 1, open, options) {
        return Some((StatementKind::GnuAttributes, start));
    }
    let continuing = open.is_some();
    let ends_sentinel =
        |at: usize| line.bytes.get(at).is_none_or(|&b| is_blank(b) || (continuing && b == b'&'));
    let (kind, after) = if let Some(kind) = directive_kind(line, first + 1, options) {
        if !continuing && !ends_sentinel(first + 5) {
            let message = "this line is read as a comment, as no blank follows its sentinel";
            out.diagnostics.push(Diagnostic::warning(line.span(first..first + 6), message));
            return None;
        }
        (kind, first + 5)
    } else if is_conditional(line, first + 1, options) && ends_sentinel(first + 2) {
        (StatementKind::Code, first + 2)
    } else {
        return None;
    };
    let start = line.skip_blanks(after);
    (*line.bytes.get(start)? != b'!').then_some((kind, start))
}
