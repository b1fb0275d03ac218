CREATE TABLE dbo.SalesOrderDetail (
    SalesOrderDetailID    int PRIMARY KEY,
    SalesOrderID          int NOT NULL,
    CarrierTrackingNumber nvarchar(25),
    OrderQty              smallint NOT NULL,
    UnitPrice             money NOT NULL,
    rowguid               uniqueidentifier,
    ModifiedDate          datetime NOT NULL
)
GO

-- Two lines for each day of March 2026.
DECLARE @id int = 1;
WHILE @id <= 62
BEGIN
    INSERT INTO dbo.SalesOrderDetail
    VALUES (@id, 100 + (@id - 1) / 2, NULL, 1 + @id % 4, 12.75, NEWID(), DATEADD(day, (@id - 1) / 2, '2026-03-01'));
    SET @id = @id + 1;
END
