[StagingDefinition = [Kind = "FastCopy"]]
section Section1;
[DataDestinations = {[
  Definition = [Kind = "Reference", QueryName = "SalesOrderDetail_DataDestination", IsNewTarget = true],
  Settings = [Kind = "Manual", AllowCreation = true, DynamicSchema = false,
    UpdateMethod = [Kind = "Append"], TypeSettings = [Kind = "Table"],
    ColumnSettings = [Mappings = {
      [SourceColumnName = "SalesOrderDetailID", DestinationColumnName = "SalesOrderDetailID"],
      [SourceColumnName = "SalesOrderID", DestinationColumnName = "SalesOrderID"],
      [SourceColumnName = "OrderQty", DestinationColumnName = "OrderQty"],
      [SourceColumnName = "UnitPrice", DestinationColumnName = "UnitPrice"],
      [SourceColumnName = "ModifiedDate", DestinationColumnName = "ModifiedDate"]}]]]}]
shared SalesOrderDetail = let
  Source = Sql.Database("sales.example.com", "Sales"),
  Navigation = Source{[Schema = "dbo", Item = "SalesOrderDetail"]}[Data],
  #"Remove Columns" = Table.RemoveColumns(Navigation, {"CarrierTrackingNumber", "rowguid"}),
  #"Filtered rows" = Table.SelectRows(#"Remove Columns", each [ModifiedDate] = DateTime.From(IrDate))
in
  #"Filtered rows";
shared IrDate = let
  Source = Fabric.Warehouse(null),
  Workspace = Source{[workspaceId = "7b1e52c4-90d3-4f68-a2b7-3c5d8e0f6a19"]}[Data],
  Warehouse = Workspace{[warehouseId = "c94d07e8-21b6-4a53-9f70-5e8b3d1a26c4"]}[Data],
  Navigation = Warehouse{[Schema = "dbo", Item = "IrDate"]}[Data],
  DateValue = Navigation{0}[DateValue]
in
  DateValue;
shared SalesOrderDetail_DataDestination = let
  Pattern = Lakehouse.Contents([CreateNavigationProperties = false, EnableFolding = false]),
  Navigation_1 = Pattern{[workspaceId = "7b1e52c4-90d3-4f68-a2b7-3c5d8e0f6a19"]}[Data],
  Navigation_2 = Navigation_1{[lakehouseId = "3f8a61d2-5c07-4b9e-8d14-a6e2b90c7f35"]}[Data],
  TableNavigation = Navigation_2{[Id = "SalesOrderDetail", ItemKind = "Table"]}?[Data]?
in
  TableNavigation;
