let
    Source = Csv.Document(File.Contents("C:\Data\customers.csv"),[Delimiter=",", Columns=8, Encoding=65001, QuoteStyle=QuoteStyle.None]),
    #"Promoted Headers" = Table.PromoteHeaders(Source, [PromoteAllScalars=true]),
    #"Changed Type" = Table.TransformColumnTypes(#"Promoted Headers",{{"CustomerID", Int64.Type}, {"Name", type text}, {"Email", type text}, {"City", type text}, {"Country", type text}, {"Segment", type text}, {"Since", type date}, {"CreditLimit", Int64.Type}})
in
    #"Changed Type"
