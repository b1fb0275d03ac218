let
    Source = PostgreSQL.Database("pg.example.com", "shop"),
    public_Orders = Source{[Schema="public",Item="Orders"]}[Data]
in
    public_Orders
