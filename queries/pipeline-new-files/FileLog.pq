section Section1;

// The notebook's parameters. The pipeline gives each a value.
shared FileName = "example.csv";
shared LastModified = #datetimezone(1900, 1, 1, 0, 0, 0, 0, 0);
shared RowsCopied = 0;

shared FileLog = #table(
    type table [FileName = text, LastModifiedDate = datetime, Rows = Int64.Type],
    {{FileName, DateTimeZone.RemoveZone(LastModified), RowsCopied}}
);
