let
    Source = Excel.Workbook(File.Contents("C:\Data\orders.xlsx"), null, true),
    Orders_Sheet = Source{[Item="Orders",Kind="Sheet"]}[Data],
    #"Promoted Headers" = Table.PromoteHeaders(Orders_Sheet, [PromoteAllScalars=true]),
    #"Changed Type" = Table.TransformColumnTypes(#"Promoted Headers",{{"OrderID", Int64.Type}, {"OrderDate", type datetime}, {"CustomerID", Int64.Type}, {"Product", type text}, {"Category", type text}, {"Channel", type text}, {"Quantity", Int64.Type}, {"UnitPrice", type number}, {"Discount", type number}})
in
    #"Changed Type"
