// The orders that are newer than any in the destination.
let
    Source = Sql.Database("shop.example.com", "Shop"),
    dbo_Orders = Source{[Schema = "dbo", Item = "Orders"]}[Data],
    #"Filtered rows" = Table.SelectRows(dbo_Orders, each [OrderDate] > LastOrderDate)
in
    #"Filtered rows"
