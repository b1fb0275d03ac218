//! `pqfold repl`, from a pipe and at a terminal.

use std::io::Write;
use std::process::Stdio;

use crate::support::{Folder, Ran};

fn piped(folder: &Folder, arguments: &[&str], input: &str) -> Ran {
    let mut command = folder.command(&[&["repl"], arguments].concat());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap().into()
}

#[test]
fn entries_span_lines_and_see_earlier_ones() {
    let input = "x = 2\n#\"a = b\" = let\n\n  y = x\nin y * 10\nx = x + #\"a = b\"\n// a note\nx\nit + 1\n(x = 22)\n\
                 f = (n) => if n = 0 then 1 else n * f(n - 1)\nf(5)\n\"two\nlines\"\n:quit\n1";
    assert_eq!(piped(&Folder::new(), &[], input).success(), "22\n23\ntrue\n120\ntwo\nlines\n");
}

#[test]
fn a_fault_is_shown_and_the_next_entry_runs() {
    let ran = piped(&Folder::new(), &[], "Text.Uper(\"a\")\n{1,\n\n\n:wrong\n7\n[a = ");
    let ran = ran.fails_with(&["did you mean Text.Upper?", "there is no :wrong"]);
    assert_eq!((ran.stdout.as_str(), ran.stderr.matches("but found the end").count()), ("7\n", 2));
}

#[test]
fn a_project_s_queries_can_be_used_and_explained() {
    let input =
        "Table.RowCount(Orders)\n:explain Table.FirstN(Orders, 2)\n:reload\nTable.RowCount(it)\n:doc Text.Upper\n";
    let shown = piped(&Folder::example("watermark"), &["."], input).success();
    assert!(shown.starts_with("5\n") && shown.contains("SQL to shop") && shown.contains("\n2\nText.Upper("), "{shown}");
}

/// Types each of its arguments but the first two, and waits after each for the text in the one that follows it.
#[cfg(unix)]
const TYPIST: &str = "import os, pty, re, select, sys
program, steps = sys.argv[1:3], sys.argv[3:]
pid, terminal = pty.fork()
if pid == 0:
    os.execve(program[0], program, dict(HOME=os.getcwd(), TERM='xterm', NO_COLOR=os.environ.get('PLAIN', '0')))
for keys, expected in zip(steps[::2], steps[1::2]):
    os.write(terminal, keys.encode())
    seen = b''
    while not re.search(expected.encode(), seen, re.S):
        assert select.select([terminal], [], [], 60)[0], (expected, seen)
        seen += os.read(terminal, 4096)
    sys.stdout.write(seen.decode(errors='replace'))
os.write(terminal, b':quit\\r')
assert os.waitpid(pid, 0)[1] == 0";

#[cfg(unix)]
#[test]
fn a_terminal_has_completion_history_ctrl_c_and_no_color() {
    let folder = Folder::new();
    let typed = |no_color: &str, steps: &[&str]| {
        let program = format!("import os; os.environ['PLAIN'] = '{no_color}'\n{TYPIST}");
        folder.python(&program, &[&[env!("CARGO_BIN_EXE_pqfold"), "repl", "", "> "], steps].concat()).success()
    };
    let wrong = "Total[a]\r";
    let coloured =
        typed("0", &["Total = {1,\r2}\r", "2}.*> ", "list.su\t(Tot\t) * 111\r", "333.*> ", wrong, "Error.*> "]);
    assert!(coloured.contains("\x1b[31m"), "{coloured}");
    let plain = typed("1", &["\x1b[A\x1b[A\r", "Error.*> "]);
    assert!(plain.contains("'Total' wasn't recognized") && !plain.contains("\x1b[31m"), "{plain}");
    let sleep = "Function.InvokeAfter(() => 1, #duration(1, 0, 0, 0))\r";
    typed("1", &["x = 321\r", "321.*> ", sleep, r"\?2004l", "\x03", "cancelled.*> ", "x * 2\r", "642.*> "]);
}
