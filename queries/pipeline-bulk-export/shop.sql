CREATE SCHEMA sales
GO

CREATE TABLE dbo.Products (ProductID int PRIMARY KEY, Name nvarchar(50) NOT NULL, Price decimal(9, 2), InStock bit);
CREATE TABLE sales.Orders (OrderID int PRIMARY KEY, ProductID int NOT NULL, Ordered datetime2, Note nvarchar(100));

INSERT INTO dbo.Products VALUES (1, 'Kettle', 34.5, 1), (2, N'Cafetière', NULL, 0);
INSERT INTO sales.Orders VALUES (10, 1, '2026-03-01 09:30:00', 'Says "urgent", twice'), (11, 2, NULL, NULL);
