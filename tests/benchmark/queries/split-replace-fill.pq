let
    Source = Csv.Document(File.Contents("C:\Data\export.csv"),[Delimiter=",", Columns=9, Encoding=65001, QuoteStyle=QuoteStyle.None]),
    #"Promoted Headers" = Table.PromoteHeaders(Source, [PromoteAllScalars=true]),
    #"Changed Type" = Table.TransformColumnTypes(#"Promoted Headers",{{"LineID", Int64.Type}, {"Region", type text}, {"Item", type text}, {"Contact", type text}, {"Tags", type text}, {"Shipped", type date}, {"Amount", type text}, {"Status", type text}, {"Quantity", Int64.Type}}),
    #"Split Column by Delimiter" = Table.SplitColumn(#"Changed Type", "Item", Splitter.SplitTextByDelimiter("/", QuoteStyle.Csv), {"Item.1", "Item.2"}),
    #"Changed Type1" = Table.TransformColumnTypes(#"Split Column by Delimiter",{{"Item.1", type text}, {"Item.2", type text}}),
    #"Replaced Value" = Table.ReplaceValue(#"Changed Type1","",null,Replacer.ReplaceValue,{"Region"}),
    #"Filled Down" = Table.FillDown(#"Replaced Value",{"Region"}),
    #"Replaced Value1" = Table.ReplaceValue(#"Filled Down","_"," ",Replacer.ReplaceText,{"Status"})
in
    #"Replaced Value1"
