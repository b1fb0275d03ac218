let
    Source = Sql.Database("shop.example.com", "Shop"),
    dbo_Orders = Source{[Schema="dbo",Item="Orders"]}[Data],
    #"Filtered Rows" = Table.SelectRows(dbo_Orders, each [OrderDate] > LastOrderDate)
in
    #"Filtered Rows"
