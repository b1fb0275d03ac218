CREATE TABLE data_source_table (PersonID int NOT NULL, Name varchar(255), LastModifytime datetime2(6) NOT NULL);
CREATE TABLE watermarktable (TableName varchar(255) NOT NULL, WatermarkValue datetime2(6) NOT NULL);

INSERT INTO data_source_table VALUES
    (1, 'Amara', '2026-03-01 00:56:00'),
    (2, 'Bo', '2026-03-02 05:23:00'),
    (3, 'Chen, Li', '2026-03-03 02:36:00.123456');
INSERT INTO watermarktable VALUES ('data_source_table', '2010-01-01');
GO

CREATE PROCEDURE sp_write_watermark @LastModifiedtime datetime2(6), @TableName varchar(50)
AS
BEGIN
    UPDATE watermarktable SET WatermarkValue = @LastModifiedtime WHERE TableName = @TableName
END
GO
