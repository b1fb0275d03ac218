//! `Excel.Workbook`, on files that other programs write.

use std::io::{Cursor, Write};

use serde_json::json;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::support::Folder;

const START: &str = "import datetime as dt, openpyxl, re, zipfile
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.table import Table
book = openpyxl.Workbook()
sheet = book.active
def patch(old, new):
    with zipfile.ZipFile('a.xlsx') as source:
        parts = {name: source.read(name) for name in source.namelist()}
    with zipfile.ZipFile('a.xlsx', 'w', zipfile.ZIP_DEFLATED, compresslevel=1) as target:
        for name, part in parts.items():
            target.writestr(name, re.sub(old, lambda _: new, part) if 'sheet1.xml' in name else part)
";
const BOOK: &str = r#"Excel.Workbook(File.Contents("a.xlsx"), null, true)"#;

fn workbook(fill: &str, after: &str) -> Folder {
    let folder = Folder::new();
    folder.python(&format!("{START}{fill}\nbook.save('a.xlsx')\n{after}"), &[]).success();
    folder
}

fn rows(item: &str) -> String {
    format!(r#"Table.ToRows({BOOK}{{[Item = "{item}"]}}[Data])"#)
}

#[test]
fn sheets_tables_and_names_are_listed() {
    let folder = workbook(
        r#"sheet.title = "Bob's data"
for at, row in {2: ['Title'], 4: ['Id', 'Two\nlines'], 5: [1, 'x'], 7: [2.5, True], 8: ['Total', 9]}.items():
    for column, value in enumerate(row, 2): sheet.cell(at, column, value)
table = Table(displayName='Orders', ref='B4:C8', totalsRowCount=1)
table._initialise_columns()
table.tableColumns[0].name, table.tableColumns[1].name = 'Id', 'Two_x000a_lines'
sheet.add_table(table)
book.defined_names['Rate'] = DefinedName('Rate', attr_text="'Bob''s data'!$B$7")
book.defined_names['Wide'] = DefinedName('Wide', attr_text="'Bob''s data'!$C$8:$D$9")
book.defined_names['Whole'] = DefinedName('Whole', attr_text="'Bob''s data'!$C:$C")
book.defined_names['Formula'] = DefinedName('Formula', attr_text="SUM('Bob''s data'!$B$7)")
other = book.create_sheet('Old')
other.sheet_state, other.auto_filter.ref = 'hidden', 'A1:A2'
book.create_chartsheet().add_chart(openpyxl.chart.BarChart())"#,
        "",
    );
    assert_eq!(
        folder.quietly(&format!(r#"Table.ToRows(Table.RemoveColumns({BOOK}, "Data"))"#)),
        json!([
            ["Bob's data", "Bob's data", "Sheet", false],
            ["Old", "Old", "Sheet", true],
            ["Orders", "Orders", "Table", false],
            ["Rate", "Rate", "DefinedName", false],
            ["Wide", "Wide", "DefinedName", false],
            ["Whole", "Whole", "DefinedName", false],
            ["_xlnm._FilterDatabase", "Old!_xlnm._FilterDatabase", "DefinedName", true],
        ])
    );
    let blank = json!([null, null]);
    assert_eq!(
        folder.quietly(&rows("Bob's data")),
        json!([["Title", null], blank, ["Id", "Two\nlines"], [1, "x"], blank, [2.5, true], ["Total", 9]])
    );
    assert_eq!(folder.quietly(&rows("Old")), json!([]));
    assert_eq!(folder.quietly(&rows("Orders")), json!([[1, "x"], blank, [2.5, true]]));
    assert_eq!(folder.quietly(&format!("Table.ColumnNames({BOOK}{{2}}[Data])")), json!(["Id", "Two\nlines"]));
    assert_eq!(folder.quietly(&format!("{BOOK}{{3}}[Data]")), json!([{"Column1": 2.5}]));
    assert_eq!(folder.quietly(&rows("Wide")), json!([[9, null], blank]));
    assert_eq!(folder.quietly(&format!("List.Count({})", rows("Whole"))), 8);
    folder.run_m(&rows("Order")).fails_with(&["didn't match any rows", "did you mean 'Orders'?"]);
}

#[test]
fn dates_are_the_same_in_both_epochs() {
    let fill = "sheet.append([dt.date(2026, 1, 31), dt.datetime(2026, 1, 31), dt.datetime(2026, 1, 31, 9, 30, 0, 125000), dt.time(9, 30), 46053])";
    let expected = "{{#date(2026, 1, 31), #datetime(2026, 1, 31, 0, 0, 0), #datetime(2026, 1, 31, 9, 30, 0.125),
        #datetime(1899, 12, 31, 9, 30, 0), 46053}}";
    for setting in ["", "book.epoch = dt.datetime(1904, 1, 1)\n", "book.iso_dates = True\n"] {
        workbook(&format!("{setting}{fill}"), "").assert_m(&rows("Sheet"), expected);
    }
    let early = workbook("sheet.append([dt.date(1900, 1, 1), dt.date(1900, 3, 1), dt.timedelta(hours=25)])", "");
    early.assert_m(&rows("Sheet"), "{{#date(1900, 1, 1), #date(1900, 3, 1), #datetime(1900, 1, 1, 1, 0, 0)}}");
}

#[test]
fn an_error_cell_is_an_error_in_its_cell_alone() {
    let folder = workbook("for row in [['a', 'b'], [1, '#N/A'], [2, 3]]: sheet.append(row)", "");
    let table = r#"Excel.Workbook(File.Contents("a.xlsx"), true){0}[Data]"#;
    folder.run_m(table).fails_with(&["DataFormat.Error: Invalid cell value '#N/A'.", "cell B2", "'Sheet' of 'a.xlsx'"]);
    folder.assert_m(
        &format!("Table.RemoveRowsWithErrors({table})"),
        "#table(type table [a = nullable number, b = nullable number], {{2, 3}})",
    );
    assert_eq!(folder.quietly(&format!("{table}[a]")), json!([1, 2]));
}

#[test]
fn a_wrong_declared_range_loses_nothing_in_silence() {
    let declaring = |range: &str| {
        workbook("for n in range(3): sheet.append([n, n, n])", &format!("patch(b'<dimension[^>]*>', b'{range}')"))
    };
    let all = json!([[0, 0, 0], [1, 1, 1], [2, 2, 2]]);
    for range in ["", r#"<dimension ref="A1"/>"#, r#"<dimension ref="A1:C2"/>"#] {
        assert_eq!(declaring(range).quietly(&rows("Sheet")), all);
    }
    let undeclared = workbook("sheet['B2'] = 1", "patch(b'<dimension[^>]*>', b'')");
    assert_eq!(undeclared.quietly(&rows("Sheet")), json!([[null, null], [null, 1]]));
    let narrow = declaring(r#"<dimension ref="A1:B3"/>"#);
    assert_eq!(narrow.warning(&rows("Sheet"), &["A1:B3", "InferSheetDimensions"]), json!([[0, 0], [1, 1], [2, 2]]));
    assert_eq!(narrow.quietly(&rows("Sheet").replace("null, true", "[InferSheetDimensions = true]")), all);
}

#[test]
fn a_long_sheet_keeps_its_rows_in_place() {
    let folder = workbook("for n in [*range(1, 9000), 30000]: sheet.cell(n, 1 + n % 2, n)", "");
    let indexed = format!(r#"Table.AddIndexColumn({BOOK}{{0}}[Data], "n", 1)"#);
    let counts = "{Table.RowCount(t), Table.RowCount(Table.SelectRows(t, each ([Column1] ?? [Column2]) = [n]))}";
    assert_eq!(folder.quietly(&format!("let t = {indexed} in {counts}")), json!([30000, 9000]));
}

#[test]
fn a_format_decides_whether_a_number_is_a_date() {
    let numbers = r#"'General', '0.00E+00', '#,##0" days"', '0\\h', '[Red]0;[h]', '_(* 0_)', '[$€-407]0.00', '@'"#;
    let dates = r#"'mm-dd-yy', 'dddd', '[$-x-sysdate]d mmmm', 'yyyy"s"', 'aaa', '[$-411]ge'"#;
    let times = "'m/d/yy h:mm', 'YYYY-MM-DD HH:MM', 'mm:ss.0', '[h]:mm', '[mm]'";
    for (formats, expected) in
        [(numbers, "46053"), (dates, "#date(2026, 1, 31)"), (times, "#datetime(2026, 1, 31, 0, 0, 0)")]
    {
        let fill = format!("for at, code in enumerate([{formats}], 1): sheet.cell(at, 1, 46053).number_format = code");
        workbook(&fill, "").assert_m(&format!("List.Distinct({})", rows("Sheet")), &format!("{{{{{expected}}}}}"));
    }
}

/// The usual spelling bypasses the XML parser, and tags with a prefix do not.
#[test]
fn every_spelling_of_a_long_sheet_gives_the_same_cells() {
    let rewrite = r##"strings = ['<t>plain</t>', '<t> cut </t>', '<t xml:space="preserve"> kept </t>', '<t>a &amp; é_x000A_</t>',
    '<r><rPr><b/></rPr><t>ri</t></r><r><t>ch</t></r><rPh><t>guide</t></rPh>', '<t/>']
cells = ['><v>-1.5E-3</v></c>', ' s="1"><v>46053</v></c>', ' s="1"/>', ' t="b"><v>1</v></c>', '><f>1&gt;2</f><v>7</v></c>',
    ' t="str"><f t="shared" si="0"/><v>x_x0009_</v></c>', ' t="str"><v>&lt;</v></c>', '><v></v></c>', ' t="e"><v>#N/A</v></c>',
    *(f' t="s"><v>{at}</v></c>' for at in range(6)), *(f' t="inlineStr"><is>{text}</is></c>' for text in strings)]
def row(n): return f'<row r="{n}" spans="1:21">' + ''.join(f'<c r="{chr(65 + at)}{n}"{cell}' for at, cell in enumerate(cells)) + '</row>'
with zipfile.ZipFile('a.xlsx') as source:
    parts = {name: source.read(name).decode() for name in source.namelist()}
own = {'xl/worksheets/sheet1.xml': '<worksheet><sheetData>' + ''.join(map(row, range(1, 2001))) + '</sheetData></worksheet>',
    'xl/sharedStrings.xml': '<sst>' + ''.join(f'<si>{text}</si>' for text in strings) + '</sst>'}
for file, spell in {'a': str, 'prefixed': lambda xml: re.sub('<(/?)', r'<\1x:', xml),
        'bare': lambda xml: re.sub(' r="[^"]*"', '', xml).replace('</c>', '</c>\r\n  ').replace('"', "'")}.items():
    with zipfile.ZipFile(f'{file}.xlsx', 'w', zipfile.ZIP_DEFLATED, compresslevel=1) as target:
        for name, part in (parts | {name: spell(xml) for name, xml in own.items()}).items(): target.writestr(name, part)"##;
    let folder = workbook("sheet.append([dt.date(2026, 1, 31)])", rewrite);
    let texts = r#""plain", "cut", " kept ", "a & é#(lf)", "rich", """#;
    let row = format!(r#"{{-0.0015, #date(2026, 1, 31), null, true, 7, "x#(tab)", "<", null, 0, {texts}, {texts}}}"#);
    for file in ["a", "prefixed", "bare"] {
        let sheet = format!(r#"Excel.Workbook(File.Contents("{file}.xlsx"), null, true){{0}}[Data]"#);
        let all = format!(r#"Table.ToRows(Table.ReplaceErrorValues({sheet}, {{"Column9", 0}}))"#);
        folder.assert_m(
            &format!("let all = {all} in {{List.Count(all), List.Distinct(all)}}"),
            &format!("{{2000, {{{row}}}}}"),
        );
    }
}

#[test]
fn the_old_format_is_read() {
    let folder = Folder::new();
    let program = "import datetime, xlwt
book = xlwt.Workbook()
sheet = book.add_sheet('Old')
sheet.write(1, 1, 'é'); sheet.write(1, 2, 1.5)
sheet.write(2, 1, datetime.date(2026, 1, 31), xlwt.easyxf(num_format_str='d/m/yyyy')); sheet.write(2, 2, True)
book.save('a.xlsx')";
    folder.python(program, &[]).success();
    folder.assert_m(&rows("Old"), r#"{{"é", 1.5}, {#date(2026, 1, 31), true}}"#);
}

#[test]
fn the_binary_format_is_read() {
    let record = |kind: u8, body: &[&[u8]]| {
        let kind = if kind < 128 { vec![kind] } else { vec![kind, 1] };
        [kind, vec![body.concat().len() as u8], body.concat()].concat()
    };
    let text =
        |text: &str| [vec![text.len() as u8, 0, 0, 0], text.bytes().flat_map(|byte| [byte, 0]).collect()].concat();
    let cell = |kind, column: u8, value: &[u8]| record(kind, &[&[column, 0, 0, 0, 0, 0, 0, 0], value]);
    let book = [record(156, &[&[0; 8], &text("r1"), &text("Binary")]), record(144, &[]), record(132, &[])];
    let cells = [cell(6, 0, &text("a")), cell(5, 1, &2.5_f64.to_le_bytes()), cell(4, 2, &[1])];
    let sheet = [
        record(129, &[]),
        record(148, &[&[0; 16]]),
        record(145, &[]),
        record(0, &[&[0; 17]]),
        cells.concat(),
        record(146, &[]),
    ];
    let link = |kind: &str, target: &str| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationships><Relationship Id="r1" Type="{kind}" Target="{target}"/></Relationships>"#)
            .into_bytes()
    };
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, part) in [
        ("_rels/.rels", link("officeDocument", "xl/workbook.bin")),
        ("xl/_rels/workbook.bin.rels", link("worksheet", "worksheets/sheet1.bin")),
        ("xl/workbook.bin", book.concat()),
        ("xl/worksheets/sheet1.bin", sheet.concat()),
    ] {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(&part).unwrap();
    }
    assert_eq!(
        Folder::new().write("a.xlsx", zip.finish().unwrap().into_inner()).quietly(&rows("Binary")),
        json!([["a", 2.5, true]])
    );
}

#[test]
fn what_is_no_sound_workbook_is_refused() {
    let folder = workbook("sheet.append([1])", "patch(b'</sheetData>.*', b'<row')");
    folder.run_m(&rows("Sheet")).fails_with(&["corrupted data", "'a.xlsx'", "sheet 'Sheet'"]);
    folder
        .write("a.xlsx", &std::fs::read(folder.path().join("a.xlsx")).unwrap()[..900])
        .run_m(BOOK)
        .fails_with(&["corrupted data"]);
    folder.write("a.xlsx", "a,b\n").run_m(BOOK).fails_with(&["not in the expected format", "Csv.Document"]);
    let bomb = workbook("sheet.append([1])", "patch(b'<sheetData>', b'<sheetData>' + b' ' * (300 << 20))");
    bomb.run_m(BOOK).fails_with(&["decompressed size", "'a.xlsx'"]);
}

#[test]
fn a_written_workbook_reads_back() {
    let folder = Folder::new();
    let values = r#"{{"=1+1", Decimal.From("34.50"), #date(2026, 1, 31), #datetime(2026, 1, 31, 0, 0, 0), true, "a_x000D_#(cr,lf)"}}"#;
    folder.pqfold(&["run", "-e", &format!("#table(6, {values})"), "-o", "a.xlsx"]).success();
    folder.assert_m(&format!("List.Skip({})", rows("Sheet1")), values);
}
