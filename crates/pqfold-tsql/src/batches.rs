//! `GO`, which is no part of T-SQL and divides a script into batches.

/// The batches that are not blank. A `GO` inside a string, a name or a comment is text.
pub fn batches(script: &str) -> Vec<&str> {
    let script = script.trim_start_matches('\u{FEFF}');
    let (mut found, mut start, mut at, mut open) = (Vec::new(), 0, 0, Open::Nothing);
    for line in script.split_inclusive('\n') {
        match repeats(line).filter(|_| open == Open::Nothing) {
            Some(count) => {
                found.extend(std::iter::repeat_n(&script[start..at], count.into()));
                start = at + line.len();
            }
            None => open = open.after(line.as_bytes()),
        }
        at += line.len();
    }
    found.push(&script[start..]);
    found.retain(|batch| !batch.trim().is_empty());
    found
}

/// Whether it has a line of `GO`, which no script for SQLite has.
pub fn is_tsql(script: &str) -> bool {
    batches(script).iter().any(|batch| batch.len() < script.trim_start_matches('\u{FEFF}').len())
}

/// How often a line of `GO` or `GO 3` runs the batch before it.
fn repeats(line: &str) -> Option<u16> {
    let line = line.split("--").next()?.trim().trim_end_matches(';');
    match line.split_whitespace().take(3).collect::<Vec<_>>()[..] {
        [go] if go.eq_ignore_ascii_case("go") => Some(1),
        [go, count] if go.eq_ignore_ascii_case("go") => count.parse().ok(),
        _ => None,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Open {
    Nothing,
    /// Until this byte.
    Quote(u8),
    Comments(usize),
}

impl Open {
    fn after(mut self, mut line: &[u8]) -> Self {
        loop {
            (self, line) = match (self, line) {
                (_, []) | (Self::Nothing, [b'-', b'-', ..]) => return self,
                (Self::Nothing, [b'/', b'*', rest @ ..]) => (Self::Comments(1), rest),
                (Self::Nothing, [quote @ (b'\'' | b'"'), rest @ ..]) => (Self::Quote(*quote), rest),
                (Self::Nothing, [b'[', rest @ ..]) => (Self::Quote(b']'), rest),
                (Self::Quote(end), [first, second, rest @ ..]) if [*first, *second] == [end; 2] => (self, rest),
                (Self::Quote(end), [first, rest @ ..]) if *first == end => (Self::Nothing, rest),
                (Self::Comments(depth), [b'/', b'*', rest @ ..]) => (Self::Comments(depth + 1), rest),
                (Self::Comments(1), [b'*', b'/', rest @ ..]) => (Self::Nothing, rest),
                (Self::Comments(depth), [b'*', b'/', rest @ ..]) => (Self::Comments(depth - 1), rest),
                (_, [_, rest @ ..]) => (self, rest),
            };
        }
    }
}
