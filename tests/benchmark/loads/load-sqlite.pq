let
    Source = Sql.Database("shop.example.com", "Shop"),
    dbo_Orders = Source{[Schema="dbo",Item="Orders"]}[Data]
in
    dbo_Orders
