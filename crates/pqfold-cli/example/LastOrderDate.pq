// The latest OrderDate that has been loaded.
let
    Source = DeltaLake.Table(Folder.Contents("lake/Tables/Orders")),
    #"Kept OrderDate" = Table.SelectColumns(Source, {"OrderDate"}),
    #"Filtered latest" = Table.SelectRows(
        #"Kept OrderDate",
        let latest = List.Max(#"Kept OrderDate"[OrderDate]) in each [OrderDate] = latest
    ),
    OrderDate = #"Filtered latest"{0}?[OrderDate]?,

    // Only a missing table means a first run. A plain `otherwise` would also hide a misspelt column, and then
    // every row would be loaded again.
    Exists = try Source is table catch (e) => if e[Reason] = "DataSource.NotFound" then false else error e,
    Watermark = (if Exists then OrderDate else null) ?? #datetime(1900, 1, 1, 0, 0, 0)
in
    Watermark
