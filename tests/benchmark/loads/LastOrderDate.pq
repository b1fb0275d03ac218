let
    Source = DeltaLake.Table(Folder.Contents("C:\Data\lake")),
    OrderDate = Source[OrderDate],
    #"Calculated Maximum" = List.Max(OrderDate)
in
    #"Calculated Maximum"
