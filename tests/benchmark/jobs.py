"""Each job as an expert would write it by hand. Its M is the file of the same name in `queries/` or `loads/`."""

from dataclasses import dataclass

from data import CHANNELS, JSON_ROWS, SHEET_ROWS

# Each peer's programs for a job. The fastest of them counts.
Programs = dict[str, list[str]]
POLARS_TYPES = {
    "BIGINT": "pl.Int64",
    "DOUBLE": "pl.Float64",
    "TEXT": "pl.String",
    "DATE": "pl.Date",
    "TIMESTAMP": "pl.Datetime('us')",
}
POLARS = "import polars as pl\nc = pl.col\n"


@dataclass(frozen=True)
class Job:
    name: str
    needs: list[str]
    peers: Programs
    ordered: bool = False
    # It writes the Delta table `lake`, which starts as `loaded` if the job needs that. Others write `out.parquet`.
    is_load: bool = False
    uses_postgres: bool = False
    most_rows: tuple[int, str] | None = None


@dataclass(frozen=True)
class Csv:
    """The peers are told the types, so that they spend no time on guessing."""

    path: str
    columns: str

    def types(self) -> dict[str, str]:
        return {name: kind for name, kind in map(str.split, self.columns.split(","))}

    def sql(self, options: str = "") -> str:
        return f"read_csv('{self.path}', header = true, auto_detect = false, columns = {self.types()}{options})"

    def polars(self, options: str = "") -> str:
        schema = ", ".join(f"'{name}': {POLARS_TYPES[kind]}" for name, kind in self.types().items())
        return f"pl.scan_csv('{self.path}', schema={{{schema}}}{options})"


ORDERS = Csv(
    "orders.csv",
    """OrderID BIGINT, OrderDate TIMESTAMP, CustomerID BIGINT, Product TEXT, Category TEXT, Channel TEXT,
    Quantity BIGINT, UnitPrice DOUBLE, Discount DOUBLE""",
)
CUSTOMERS = Csv(
    "customers.csv",
    "CustomerID BIGINT, Name TEXT, Email TEXT, City TEXT, Country TEXT, Segment TEXT, Since DATE, CreditLimit BIGINT",
)
PRODUCTS = Csv(
    "products.csv",
    "Product TEXT, Supplier TEXT, Brand TEXT, Colour TEXT, Launched DATE, Weight DOUBLE, Stock BIGINT, UnitCost DOUBLE",
)
MEMBERS = Csv("members.csv", "CustomerID BIGINT, Tier TEXT")
BUDGET = Csv(
    "budget.csv", "Store TEXT, Product TEXT, Year BIGINT, Scenario TEXT, Q1 DOUBLE, Q2 DOUBLE, Q3 DOUBLE, Q4 DOUBLE"
)
EXPORT = Csv(
    "export.csv",
    "LineID BIGINT, Region TEXT, Item TEXT, Contact TEXT, Tags TEXT, Shipped DATE, Amount TEXT, Status TEXT, "
    "Quantity BIGINT",
)
DAILY = Csv("daily/*.csv", ORDERS.columns)
NEW = Csv("new.csv", ORDERS.columns)
PARQUET = "pl.scan_parquet('orders.parquet')"


def query(
    name: str,
    needs: str,
    sql: list[str],
    polars: list[str],
    ordered: bool = False,
    most_rows: tuple[int, str] | None = None,
) -> Job:
    """The peers keep the rows' order only if the query defines one, and Polars tries both of its engines."""
    settings = f"SET enable_progress_bar = false; SET preserve_insertion_order = {ordered}; "
    statements = [f"{settings}COPY ({select}) TO 'out.parquet' (COMPRESSION snappy)" for select in sql]
    endings = [
        f"sink_parquet('out.parquet', compression='snappy', maintain_order={ordered}, engine='streaming')",
        "collect(engine='in-memory').write_parquet('out.parquet', compression='snappy')",
    ]
    peers = {
        "DuckDB": [f"import duckdb\nduckdb.execute({statement!r})" for statement in statements],
        "Polars": [f"{POLARS}({frame}).{ending}" for frame in polars for ending in endings],
    }
    return Job(name, needs.split(), peers, ordered, most_rows=most_rows)


def load(name: str, needs: str, programs: list[str], uses_postgres: bool = False) -> Job:
    """DuckDB reads databases and Delta only through extensions that it downloads, so Polars is the peer."""
    start = f"""{POLARS}import os
shop = 'sqlite://' + os.path.abspath('shop.db')
stored = [c('OrderDate').cast(pl.Datetime('us', 'UTC')), c('UnitPrice').cast(pl.Decimal(9, 2))]
"""
    peers = {"Polars": [start + program for program in programs]}
    return Job(name, needs.split(), peers, is_load=True, uses_postgres=uses_postgres)


def full_load(uri: str) -> list[str]:
    return [
        f"""pl.read_database_uri('SELECT * FROM "Orders"', {uri}{split}).with_columns(stored).write_delta('lake')"""
        for split in ("", """, partition_on='"OrderID"', partition_num=os.cpu_count()""")
    ]


def latest(columns: str) -> list[str]:
    return [
        f"""SELECT CustomerID, unnest(arg_max(struct_pack({columns}), OrderDate)) FROM 'orders.parquet'
            GROUP BY CustomerID""",
        f"""SELECT CustomerID, {columns} FROM 'orders.parquet'
            QUALIFY row_number() OVER (PARTITION BY CustomerID ORDER BY OrderDate DESC) = 1""",
    ]


def latest_in_polars(columns: str) -> list[str]:
    frame = f"{PARQUET}.select('CustomerID', *{columns.split(', ')})"
    return [
        f"{frame}.group_by('CustomerID').agg(pl.all().get(c('OrderDate').arg_max()))",
        f"{frame}.filter(c('OrderDate') == c('OrderDate').max().over('CustomerID'))",
    ]


DETAILS = "OrderID, OrderDate, Product, Category, Channel, Quantity, UnitPrice, Discount"
CHANGES = f"changes = {Csv('changes.csv', ORDERS.columns).polars()}.with_columns(stored).collect()\n"

JOBS = [
    query(
        "clean",
        "orders.csv",
        [
            f"""SELECT OrderID, OrderDate AS Ordered, CustomerID, trim(Product) AS Product, upper(Category) AS Category,
                Channel, Quantity, UnitPrice, Quantity * UnitPrice AS Total, year(OrderDate) AS Year
            FROM {ORDERS.sql()} WHERE Channel <> 'Phone' AND Quantity > 1"""
        ],
        [
            f"""{ORDERS.polars()}.filter(c('Channel') != 'Phone', c('Quantity') > 1)
            .with_columns(c('Product').str.strip_chars(), c('Category').str.to_uppercase(),
                Total=c('Quantity') * c('UnitPrice'), Year=c('OrderDate').dt.year())
            .drop('Discount').rename({{'OrderDate': 'Ordered'}})"""
        ],
    ),
    query(
        "group-parquet",
        "orders.parquet",
        [
            """SELECT Category, Channel, sum(Quantity) AS Units, max(UnitPrice) AS "Highest Price", count(*) AS Orders
            FROM 'orders.parquet' GROUP BY ALL"""
        ],
        [
            f"""{PARQUET}.group_by('Category', 'Channel')
            .agg(c('UnitPrice').max().alias('Highest Price'), Units=c('Quantity').sum(), Orders=pl.len())"""
        ],
    ),
    query(
        "group-csv",
        "orders.csv",
        [
            f"""SELECT CustomerID, sum(UnitPrice) AS Spent, avg(Quantity) AS "Average Quantity", count(*) AS Orders
            FROM {ORDERS.sql()} GROUP BY ALL"""
        ],
        [
            f"""{ORDERS.polars()}.group_by('CustomerID')
            .agg(c('Quantity').mean().alias('Average Quantity'), Spent=c('UnitPrice').sum(), Orders=pl.len())"""
        ],
    ),
    query(
        "join-parquet",
        "orders.parquet customers.csv",
        [
            f"""SELECT OrderID, CustomerID, Quantity, UnitPrice, Country, Segment
            FROM 'orders.parquet' JOIN {CUSTOMERS.sql()} USING (CustomerID)"""
        ],
        [
            f"""{PARQUET}.join({CUSTOMERS.polars()}, on='CustomerID')
            .select('OrderID', 'CustomerID', 'Quantity', 'UnitPrice', 'Country', 'Segment')"""
        ],
    ),
    query(
        "merge-expand",
        "orders.csv customers.csv",
        [f"SELECT o.*, Name, City, Segment FROM {ORDERS.sql()} o LEFT JOIN {CUSTOMERS.sql()} USING (CustomerID)"],
        [
            f"""{ORDERS.polars()}
            .join({CUSTOMERS.polars()}.select('CustomerID', 'Name', 'City', 'Segment'), on='CustomerID', how='left')"""
        ],
    ),
    query(
        "latest-per-key",
        "orders.parquet",
        [f"FROM ({select}) ORDER BY OrderDate DESC" for select in latest(DETAILS)],
        [f"{frame}.sort('OrderDate', descending=True)" for frame in latest_in_polars(DETAILS)],
        ordered=True,
    ),
    query(
        "all-rows-max",
        "orders.parquet",
        latest("OrderDate, Product, UnitPrice"),
        latest_in_polars("OrderDate, Product, UnitPrice"),
    ),
    query(
        "all-rows-index",
        "orders.parquet",
        [
            """SELECT CustomerID, OrderID, OrderDate, Product, UnitPrice,
                row_number() OVER (PARTITION BY CustomerID ORDER BY OrderDate) AS Index FROM 'orders.parquet'"""
        ],
        [
            f"""{PARQUET}.select('CustomerID', 'OrderID', 'OrderDate', 'Product', 'UnitPrice',
                Index=c('OrderDate').rank('ordinal').over('CustomerID'))"""
        ],
    ),
    query(
        "sort",
        "orders.csv",
        [f"FROM {ORDERS.sql()} ORDER BY Category, OrderDate DESC"],
        [f"{ORDERS.polars()}.sort('Category', 'OrderDate', descending=[False, True])"],
        ordered=True,
    ),
    query(
        "distinct",
        "orders.parquet",
        ["SELECT DISTINCT CustomerID, Category, Channel FROM 'orders.parquet' ORDER BY ALL"],
        [f"{PARQUET}.select('CustomerID', 'Category', 'Channel').unique().sort('CustomerID', 'Category', 'Channel')"],
        ordered=True,
    ),
    query(
        "pivot",
        "orders.csv",
        [f"PIVOT {ORDERS.sql()} ON Channel IN {tuple(CHANNELS)} USING sum(Quantity) GROUP BY CustomerID"],
        [
            f"""{ORDERS.polars()}.group_by('CustomerID', 'Channel').agg(c('Quantity').sum()).collect(engine='streaming')
            .pivot('Channel', index='CustomerID', values='Quantity').lazy()"""
        ],
    ),
    query(
        "unpivot",
        "budget.csv",
        [f"UNPIVOT {BUDGET.sql()} ON Q1, Q2, Q3, Q4 INTO NAME Quarter VALUE Value"],
        [
            f"""{BUDGET.polars()}
            .unpivot(index=['Store', 'Product', 'Year', 'Scenario'], variable_name='Quarter', value_name='Value')
            .drop_nulls('Value')"""
        ],
    ),
    query(
        "split-replace-fill",
        "export.csv",
        [
            f"""SELECT * EXCLUDE (Item) REPLACE (replace(Status, '_', ' ') AS Status,
                    last_value(Region IGNORE NULLS) OVER (ROWS UNBOUNDED PRECEDING) AS Region),
                split_part(Item, '/', 1) AS "Item.1", split_part(Item, '/', 2) AS "Item.2" FROM {EXPORT.sql()}"""
        ],
        [
            f"""{EXPORT.polars()}.with_columns(c('Region').forward_fill(),
                c('Status').str.replace_all('_', ' ', literal=True),
                c('Item').str.split_exact('/', 1).struct.rename_fields(['Item.1', 'Item.2'])).unnest('Item')"""
        ],
        ordered=True,
    ),
    query(
        "user-function",
        "export.csv",
        [
            f"""SELECT LineID, Item, Shipped, Status, Quantity,
                upper(array_to_string([word[1] FOR word IN string_split(Contact, ' ')], ''))
                    || if(list_contains(labels, 'urgent'), '-high-', '-normal-') || len(labels) AS Code
            FROM (SELECT *, string_split(Tags, ';') AS labels FROM {EXPORT.sql()})"""
        ],
        [
            f"""{EXPORT.polars()}.with_columns(c('Tags').str.split(';'))
            .select('LineID', 'Item', 'Shipped', 'Status', 'Quantity', Code=pl.concat_str(
                c('Contact').str.split(' ').list.eval(pl.element().str.head(1)).list.join('').str.to_uppercase(),
                pl.when(c('Tags').list.contains('urgent')).then(pl.lit('-high-')).otherwise(pl.lit('-normal-')),
                c('Tags').list.len()))"""
        ],
    ),
    query(
        "try-otherwise",
        "export.csv",
        [f"SELECT LineID, Item, Shipped, Quantity, ifnull(try_cast(Amount AS DOUBLE), 0) AS Value FROM {EXPORT.sql()}"],
        [
            f"""{EXPORT.polars()}.select('LineID', 'Item', 'Shipped', 'Quantity',
                Value=c('Amount').cast(pl.Float64, strict=False).fill_null(0))"""
        ],
    ),
    query(
        "list-contains",
        "orders.parquet members.csv",
        [f"FROM 'orders.parquet' SEMI JOIN {MEMBERS.sql()} USING (CustomerID)"],
        [f"{PARQUET}.join({MEMBERS.polars()}, on='CustomerID', how='semi')"],
    ),
    query(
        "lookup",
        "orders.parquet products.csv",
        [f"SELECT o.*, UnitCost FROM 'orders.parquet' o LEFT JOIN {PRODUCTS.sql()} USING (Product)"],
        [f"{PARQUET}.join({PRODUCTS.polars()}.select('Product', 'UnitCost'), on='Product', how='left')"],
    ),
    query(
        "running-total",
        "orders.parquet",
        [
            """SELECT *, row_number() OVER () AS Index,
                (sum(Quantity) OVER (ROWS UNBOUNDED PRECEDING))::BIGINT AS "Running Total"
            FROM (SELECT OrderID, OrderDate, Quantity FROM 'orders.parquet' ORDER BY OrderDate)"""
        ],
        [
            f"""{PARQUET}.select('OrderID', 'OrderDate', 'Quantity').sort('OrderDate').with_row_index('Index', 1)
            .with_columns(c('Quantity').cum_sum().alias('Running Total'))"""
        ],
        ordered=True,
    ),
    query(
        "combine-files",
        "daily",
        [f"""SELECT parse_filename(filename) AS "Source.Name", * FROM {DAILY.sql()}"""],
        [
            DAILY.polars(", include_file_paths='Source.Name'")
            + ".with_columns(c('Source.Name').str.strip_prefix('daily/'))"
        ],
    ),
    query(
        "json",
        "orders.json",
        [
            """SELECT id, placed, channel, customer.id AS "customer.id", customer.country AS "customer.country",
                unnest(lines, recursive := true)
            FROM read_json('orders.json', format = 'array', columns = {id: 'BIGINT', placed: 'TIMESTAMP',
                channel: 'TEXT', customer: 'STRUCT(id BIGINT, country TEXT)',
                lines: 'STRUCT(product TEXT, quantity BIGINT, price DOUBLE)[]'})"""
        ],
        [
            """pl.read_json('orders.json', schema={'id': pl.Int64, 'placed': pl.String, 'channel': pl.String,
                'customer': pl.Struct({'id': pl.Int64, 'country': pl.String}),
                'lines': pl.List(pl.Struct({'product': pl.String, 'quantity': pl.Int64, 'price': pl.Float64}))})
            .lazy().with_columns(c('placed').str.to_datetime('%Y-%m-%dT%H:%M:%S'))
            .unnest('customer', separator='.').explode('lines').unnest('lines')"""
        ],
        most_rows=(JSON_ROWS, "as Polars holds the whole document in memory"),
    ),
    query(
        "workbook",
        "orders.xlsx",
        [],
        ["pl.read_excel('orders.xlsx', sheet_name='Orders').lazy()"],
        most_rows=(SHEET_ROWS, "which is what a sheet holds"),
    ),
    load("load-sqlite", "shop.db", full_load("shop")),
    load("load-postgres", "", full_load("os.environ['BENCHMARK_POSTGRES']"), uses_postgres=True),
    load(
        "incremental",
        "shop.db loaded",
        [
            f"""from deltalake import DeltaTable
lake = DeltaTable('lake')
last = {last}
rows = pl.read_database_uri(f"SELECT * FROM Orders WHERE OrderDate > '{{last:%F %T}}'", shop)
rows.with_columns(stored).write_delta(lake, mode='append')"""
            for last in (
                "pl.scan_delta(lake).select(pl.max('OrderDate')).collect().item()",
                "pl.DataFrame(lake.get_add_actions(flatten=True))['max.OrderDate'].max()",
            )
        ],
    ),
    load(
        "append",
        "new.csv loaded",
        [f"{NEW.polars()}.with_columns(stored).collect().write_delta('lake', mode='append')"],
    ),
    load(
        "merge-by-key",
        "changes.csv loaded",
        [
            f"""{CHANGES}options = {{'predicate': 's.OrderID = t.OrderID', 'source_alias': 's', 'target_alias': 't'}}
merge = changes.write_delta('lake', mode='merge', delta_merge_options=options)
merge.when_matched_update_all().when_not_matched_insert_all().execute()""",
            f"""{CHANGES}kept = pl.scan_delta('lake').join(changes.lazy(), on='OrderID', how='anti')
pl.concat([kept, changes.lazy()]).collect(engine='streaming').write_delta('lake', mode='overwrite')""",
        ],
    ),
]

STREAMING = ["clean", "group-parquet", "merge-expand", "split-replace-fill", "combine-files", "load-sqlite"]

# Each holds about as many rows as it reads, so it must spill under a small limit.
SPILLING = [
    next(job for job in JOBS if job.name == "sort"),
    query(
        "large-group",
        "orders.parquet",
        [
            """SELECT CustomerID, Product, sum(Quantity) AS Units, max(OrderDate) AS "Last Order"
            FROM 'orders.parquet' GROUP BY ALL"""
        ],
        [],
    ),
    query(
        "large-join",
        "orders.parquet export.csv",
        [
            f"""SELECT o.*, Item, Contact, Tags, Status
            FROM 'orders.parquet' o LEFT JOIN {EXPORT.sql()} ON OrderID = LineID"""
        ],
        [],
    ),
]

# The algorithms of `interpreter/`, as the bodies of Python functions.
ALGORITHMS = {
    "recursion": """
    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)
    return fibonacci(32)""",
    "accumulate": """
    from functools import reduce
    return reduce(lambda state, current: (state * 31 + current) % 1000003, range(1, 3000001), 0)""",
    "generate": """
    def generate(state, goes_on, following, select):
        while goes_on(state):
            yield select(state)
            state = following(state)
    return sum(generate({'i': 0, 'total': 0}, lambda s: s['i'] < 1000000,
        lambda s: {'i': s['i'] + 1, 'total': (s['total'] + s['i']) % 1000}, lambda s: s['total']))""",
    "records": """
    lines = map(lambda n: {'Quantity': n % 9, 'Item': {'Price': n % 100, 'Tax': 2}}, range(1, 1000001))
    return sum(map(lambda line: line['Quantity'] * line['Item']['Price'] + line['Item']['Tax'], lines))""",
    "tiny-tables": """
    def total(n):
        source = [dict(zip(('Key', 'Value'), row)) for row in ((1, n), (2, n + 1), (3, n + 2))]
        kept = [row for row in source if row['Key'] > 1]
        doubled = [{**row, 'Double': row['Value'] * 2} for row in kept]
        return sorted(doubled, key=lambda row: row['Double'], reverse=True)[0]['Double'] + len(kept)
    return sum(map(total, range(1, 100001)))""",
}
