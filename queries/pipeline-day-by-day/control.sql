CREATE PROCEDURE dbo.spSetIrDate @DateValue date
AS
BEGIN
    DROP TABLE IF EXISTS dbo.IrDate;
    CREATE TABLE dbo.IrDate (DateValue date NOT NULL);
    INSERT INTO dbo.IrDate VALUES (@DateValue);
END
GO

EXEC dbo.spSetIrDate '2026-03-01'
