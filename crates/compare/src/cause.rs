//! Reducing messages to causes that like failures share.

/// The line that says best what went wrong.
pub fn key_line(errors: &str) -> Option<&str> {
    const SIGNS: [&str; 7] =
        ["undefined reference", "internal", "error:", "Error:", "received signal", "STOP", "=="];
    let mut lines = errors.lines().map(str::trim).filter(|line| !line.is_empty());
    let is_quoted_source = |line: &str| {
        line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').starts_with('|')
    };
    let tells = |line: &&str| {
        !is_quoted_source(line)
            && !line.starts_with("warning")
            && SIGNS.iter().any(|sign| line.contains(sign))
    };
    let line = lines.clone().find(tells).or_else(|| lines.next_back())?;
    Some(line.find(SIGNS[0]).map_or(line, |start| &line[start..]))
}

/// The message without the names and numbers of one particular program.
pub fn generalised(message: &str) -> String {
    if let Some(stop) = ["ERROR STOP", "STOP"].into_iter().find(|stop| message.starts_with(stop)) {
        return stop.into();
    }
    let mut general = String::new();
    let mut rest = message.chars();
    while let Some(next) = rest.next() {
        match next {
            '`' | '\'' if !general.ends_with(char::is_alphabetic) => {
                rest.by_ref().find(|c| matches!(c, '`' | '\''));
                general.push_str("`_`");
            }
            '0'..='9' if general.ends_with('N') => {}
            '0'..='9' => general.push('N'),
            _ => general.push(next),
        }
    }
    general
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn like_failures_share_a_cause() {
        let first = "warning: odd\n 3 | print *, 'error: no'\nerror: `a` has rank 12\nerror: more";
        let cause = |errors| key_line(errors).map(generalised);
        assert_eq!(cause(first).as_deref(), Some("error: `_` has rank N"));
        assert_eq!(cause(first), cause("error: `other` has rank 3"));
        assert_eq!(cause("ERROR STOP bad sum"), cause("ERROR STOP 4"));
        assert_eq!(cause("\n"), None);
    }
}
