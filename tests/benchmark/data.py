"""Makes the files and databases that the jobs read. The same number of rows always gives the same data."""

import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
from deltalake import write_deltalake

SHEET_ROWS = 1_048_575
JSON_ROWS = 5_000_000
FILES = 200
CHANNELS = ["Web", "Store", "Phone", "Partner", "App"]
CATEGORIES = "Audio Books Clothing Furniture Games Garden Grocery Health Kitchen Office Sports Toys".split()
COLOURS = "Black Blue Green Grey Red White Yellow".split()
COUNTRIES = "Brazil Canada France Germany India Japan Kenya Mexico Norway Spain".split()
GIVEN_NAMES = "amara Ben chen Dana elif Femi grace Hugo ines Jon kofi Lena".split()
FAMILY_NAMES = "ADAMS Baker costa Diaz EVANS Fischer gupta Haddad ITO Jensen khan".split()
TAGS = "gift urgent fragile bulk return sample export".split()
TABLE = """CREATE TABLE "Orders" (
    "OrderID" {integer} PRIMARY KEY, "OrderDate" {datetime} NOT NULL, "CustomerID" {integer} NOT NULL,
    "Product" VARCHAR(40) NOT NULL, "Category" VARCHAR(20) NOT NULL, "Channel" VARCHAR(10) NOT NULL,
    "Quantity" {integer} NOT NULL, "UnitPrice" DECIMAL(9, 2), "Discount" DOUBLE PRECISION)"""
Make = Callable[[int, Path], object]


def below(limit: int, salt: int) -> str:
    return f"(hash(i * 64 + {salt}) % {limit})::BIGINT"


def one_of(choices: list[str], salt: int) -> str:
    return f"{choices}[1 + {below(len(choices), salt)}]"


def customer_count(rows: int) -> int:
    return min(100_000, rows // 10)


def new_orders(rows: int) -> int:
    """How many of the database's orders the lake lacks."""
    return max(10, rows // 500)


def orders(rows: int, ids: str = "", in_time_order: bool = False) -> str:
    """No two have the same time. Files are not in time order, so that no sort finds its work done."""
    moment = "i" if in_time_order else f"i * 1000003 % {rows}"
    return f"""SELECT i AS OrderID, TIMESTAMP '2024-01-01' + to_seconds(({moment}) * 7) AS OrderDate,
        {below(customer_count(rows), 1)} AS CustomerID, 'Product ' || {below(5000, 2)} AS Product,
        {one_of(CATEGORIES, 3)} AS Category, {one_of(CHANNELS, 4)} AS Channel, 1 + {below(9, 5)} AS Quantity,
        {below(100_000, 6)} / 100 AS UnitPrice, nullif({below(6, 7)}, 0) * 5 / 100 AS Discount
        FROM {ids or f"range({rows})"} t(i)"""


def stored_orders(rows: int, count: int) -> str:
    return f"SELECT * REPLACE (UnitPrice::DECIMAL(9, 2) AS UnitPrice) FROM ({orders(rows, f'range({count})', True)})"


def changes(rows: int) -> str:
    """A hundredth of the table: half are new, and half alter rows all over it."""
    ids = f"(FROM range(0, {rows}, 200) UNION ALL FROM range({rows}, {rows + rows // 200}))"
    return f"SELECT * REPLACE (Quantity + 10 AS Quantity) FROM ({orders(rows, ids, True)})"


def customers(rows: int) -> str:
    """A few orders have no customer."""
    return f"""SELECT i AS CustomerID, {one_of(GIVEN_NAMES, 1)} || ' ' || {one_of(FAMILY_NAMES, 2)} || ' ' || i AS Name,
        'customer' || i || '@example.com' AS Email, 'City ' || {below(800, 3)} AS City,
        {one_of(COUNTRIES, 4)} AS Country, {one_of(["Consumer", "Corporate", "Public"], 5)} AS Segment,
        DATE '2015-01-01' + {below(3000, 6)}::INT AS Since, 500 * {below(40, 7)} AS CreditLimit
        FROM range({customer_count(rows)}) t(i) WHERE i % 50 <> 49"""


def products(_: int) -> str:
    return f"""SELECT 'Product ' || i AS Product, 'Supplier ' || {below(90, 1)} AS Supplier,
        'Brand ' || {below(300, 2)} AS Brand, {one_of(COLOURS, 3)} AS Colour,
        DATE '2015-01-01' + {below(3000, 4)}::INT AS Launched, {below(900, 5)} / 10 AS Weight,
        {below(500, 6)} AS Stock, {below(50_000, 7)} / 100 AS UnitCost FROM range(5000) t(i)"""


def members(_: int) -> str:
    return (
        f"SELECT i * 2 AS CustomerID, {one_of(['Gold', 'Silver'], 1)} AS Tier FROM range(50000) t(i) ORDER BY hash(i)"
    )


def budget(rows: int) -> str:
    """Unpivots to about `rows` rows."""
    quarters = (f"if({below(20, 10 + at)} = 0, NULL, {below(900_000, 20 + at)} / 100) AS Q{at}" for at in range(1, 5))
    return f"""SELECT 'Store ' || i // 20000 AS Store, 'Product ' || i // 4 % 5000 AS Product, 2025 + i % 2 AS Year,
        if(i % 4 < 2, 'Plan', 'Forecast') AS Scenario, {", ".join(quarters)} FROM range({rows // 4}) t(i)"""


def export(rows: int) -> str:
    """An untidy report: a region only on its first line, packed cells, stray spaces, and words among the amounts."""
    return f"""SELECT i AS LineID, if(i % 25 = 0, {one_of(COUNTRIES, 1)}, NULL) AS Region,
        'SKU-' || {below(9000, 2)} || '/' || {one_of(COLOURS, 3)} AS Item,
        {one_of(["", "", " "], 4)} || {one_of(GIVEN_NAMES, 5)} || {one_of([" ", " ", "  ", " van "], 6)}
            || {one_of(FAMILY_NAMES, 7)} || {below(1000, 8)} AS Contact,
        concat_ws(';', {one_of(TAGS, 9)}, if(i % 2 = 0, {one_of(TAGS, 10)}, NULL),
            if(i % 3 = 0, {one_of(TAGS, 11)}, NULL)) AS Tags,
        DATE '2024-01-01' + {below(700, 12)}::INT AS Shipped,
        if({below(20, 13)} = 0, {one_of(["n/a", "TBC", "see note"], 14)}, ({below(100_000, 15)} / 100)::TEXT) AS Amount,
        {one_of(["open", "on_hold", "in_transit", "closed"], 16)} AS Status, 1 + {below(9, 17)} AS Quantity
        FROM range({rows}) t(i)"""


def documents(rows: int) -> str:
    """Orders of four lines each."""
    lines = (
        f"""{{product: 'Product ' || {below(5000, 10 + at)}, quantity: 1 + {below(9, 20 + at)},
            price: {below(100_000, 30 + at)} / 100}}"""
        for at in range(4)
    )
    return f"""SELECT i AS id, strftime(TIMESTAMP '2024-01-01' + to_seconds(i * 7), '%Y-%m-%dT%H:%M:%S') AS placed,
        {one_of(CHANNELS, 1)} AS channel, {{id: {below(100_000, 2)}, country: {one_of(COUNTRIES, 3)}}} AS customer,
        [{", ".join(lines)}] AS lines FROM range({min(rows, JSON_ROWS) // 4}) t(i)"""


def saved(query: Callable[[int], str], options: str = "FORMAT csv") -> Make:
    return lambda rows, path: duckdb.execute(f"COPY ({query(rows)}) TO '{path}' ({options})")


def daily(rows: int, folder: Path) -> None:
    folder.mkdir()
    for at in range(FILES):
        ids = f"range({rows * at // FILES}, {rows * (at + 1) // FILES})"
        duckdb.execute(f"COPY ({orders(rows, ids)}) TO '{folder}/orders-{at:03}.csv'")


def workbook(rows: int, path: Path) -> None:
    """Laid out as Excel saves one, with shared strings. A library takes minutes to write a full sheet."""
    rows = min(rows, SHEET_ROWS)
    header = duckdb.sql(orders(rows)).columns
    strings = [*(f"Product {at}" for at in range(5000)), *CATEGORIES, *CHANNELS, *header]
    text = ' t="s"'
    cells = [
        ("", "OrderID"),
        (' s="1"', "epoch(OrderDate) / 86400 + 25569"),
        ("", "CustomerID"),
        (text, "Product[9:]"),
        (text, f"4999 + list_position({CATEGORIES}, Category)"),
        (text, f"{4999 + len(CATEGORIES)} + list_position({CHANNELS}, Channel)"),
        ("", "Quantity"),
        ("", "UnitPrice"),
        ("", "Discount"),
    ]
    letters = "ABCDEFGHI"
    row = ", ".join(
        f"""'<c r="{letter}' || OrderID + 2 || '"{style}><v>' || ({value}) || '</v></c>'"""
        for letter, (style, value) in zip(letters, cells, strict=True)
    )
    first = "".join(
        f'<c r="{at}1"{text}><v>{strings.index(name)}</v></c>' for at, name in zip(letters, header, strict=True)
    )
    schemas, office = "http://schemas.openxmlformats.org", "application/vnd.openxmlformats-officedocument.spreadsheetml"
    main, links = f'xmlns="{schemas}/spreadsheetml/2006/main"', f"{schemas}/officeDocument/2006/relationships"
    parts = {"worksheet": "worksheets/sheet1.xml", "sharedStrings": "sharedStrings.xml", "styles": "styles.xml"}

    def relationships(targets: dict[str, str]) -> str:
        each = (f'<Relationship Id="{kind}" Type="{links}/{kind}" Target="{to}"/>' for kind, to in targets.items())
        return f'<Relationships xmlns="{schemas}/package/2006/relationships">{"".join(each)}</Relationships>'

    kinds = "".join(
        f'<Override PartName="/xl/{name}" ContentType="{office}.{kind}+xml"/>'
        for kind, name in {**parts, "sheet.main": "workbook.xml"}.items()
    )
    small = {
        "[Content_Types].xml": f'<Types xmlns="{schemas}/package/2006/content-types"><Default Extension="rels" '
        f'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{kinds}</Types>',
        "_rels/.rels": relationships({"officeDocument": "xl/workbook.xml"}),
        "xl/_rels/workbook.xml.rels": relationships(parts),
        "xl/workbook.xml": f'<workbook {main} xmlns:r="{links}"><sheets>'
        '<sheet name="Orders" sheetId="1" r:id="worksheet"/></sheets></workbook>',
        "xl/styles.xml": f'<styleSheet {main}><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>',
        "xl/sharedStrings.xml": f"<sst {main}>{''.join(f'<si><t>{each}</t></si>' for each in strings)}</sst>",
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as book:
        for name, xml in small.items():
            book.writestr(name, xml)
        with book.open("xl/worksheets/sheet1.xml", "w") as sheet:
            start = f'<worksheet {main}><dimension ref="A1:I{rows + 1}"/><sheetData><row r="1">{first}</row>'
            sheet.write(start.encode())
            lines = duckdb.execute(
                f"""SELECT concat('<row r="', OrderID + 2, '" spans="1:9">', {row}, '</row>') FROM ({orders(rows)})"""
            )
            while some := lines.fetchmany(10_000):
                sheet.write("".join(line for (line,) in some).encode())
            sheet.write(b"</sheetData></worksheet>")


def sqlite(rows: int, path: Path) -> None:
    source = duckdb.execute(
        f"SELECT * REPLACE (OrderDate::TEXT AS OrderDate) FROM ({orders(rows, in_time_order=True)})"
    )
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(TABLE.format(integer="INTEGER", datetime="DATETIME"))
        while some := source.fetchmany(10_000):
            database.executemany("INSERT INTO Orders VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", some)
        database.execute("CREATE INDEX OrdersByDate ON Orders (OrderDate)")


def lake(rows: int, path: Path) -> None:
    """The database's orders, but for the newest."""
    loaded = stored_orders(rows, rows - new_orders(rows))
    with duckdb.connect() as utc:
        utc.execute("SET TimeZone = 'UTC'")
        zoned = utc.sql(f"SELECT * REPLACE (OrderDate::TIMESTAMPTZ AS OrderDate) FROM ({loaded})")
        write_deltalake(path, zoned.to_arrow_reader())


MAKERS: dict[str, Make] = {
    "orders.csv": saved(orders),
    "orders.parquet": saved(orders, "FORMAT parquet"),
    "customers.csv": saved(customers),
    "products.csv": saved(products),
    "members.csv": saved(members),
    "budget.csv": saved(budget),
    "export.csv": saved(export),
    "orders.json": saved(documents, "FORMAT json, ARRAY true"),
    "new.csv": saved(lambda rows: orders(rows, f"range({rows}, {rows + 1000})", True)),
    "changes.csv": saved(changes),
    "daily": daily,
    "orders.xlsx": workbook,
    "shop.db": sqlite,
    "loaded": lake,
}


def provide(names: list[str], rows: int, folder: Path) -> None:
    """Makes those that the folder lacks. One that is interrupted is not left there half made."""
    for name in names:
        if not (folder / name).exists():
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                MAKERS[name](rows, Path(scratch) / name)
                shutil.move(Path(scratch) / name, folder)


@contextmanager
def postgres(rows: int) -> Iterator[int]:
    """The port of a server that holds the orders."""
    script = Path(__file__).resolve().parents[1] / "support" / "postgres_server.py"
    with subprocess.Popen([sys.executable, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        line = server.stdout.readline()
        if not line.startswith("{"):
            sys.exit(f"PostgreSQL did not start: {line}")
        started = json.loads(line)
        csv = Path(started["folder"]) / "orders.csv"
        duckdb.execute(f"COPY ({stored_orders(rows, rows)}) TO '{csv}'")
        create = TABLE.format(integer="BIGINT", datetime="TIMESTAMP")
        load = f"""{create}; COPY "Orders" FROM '{csv}' (FORMAT csv, HEADER, FREEZE)"""
        psql = [f"{started['programs']}/psql", "-q", f"postgres://postgres@127.0.0.1:{started['port']}/postgres"]
        subprocess.run([*psql, "-v", "ON_ERROR_STOP=1", "-c", load, "-c", "ANALYZE", "-c", "CHECKPOINT"], check=True)
        csv.unlink()
        yield started["port"]
