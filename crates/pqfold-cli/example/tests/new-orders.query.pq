// Only the orders after the watermark load, and the filter reaches SQL Server. No server is needed to show it.
[Sql = "mssql", RequireFold = true]
section Test;

LastOrderDate = #datetime(2026, 1, 6, 8, 47, 12);

[Table = "dbo.Orders", Types = [OrderDate = "datetime"]]
OrderRows = #table(
    type table [OrderID = Int64.Type, OrderDate = datetime],
    {{3, #datetime(2026, 1, 6, 8, 47, 12)}, {4, #datetime(2026, 1, 7, 17, 30, 0)}}
);

Result = Orders;
