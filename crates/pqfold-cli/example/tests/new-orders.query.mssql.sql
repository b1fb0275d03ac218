SELECT [OrderID], [OrderDate]
FROM [dbo].[Orders]
WHERE [OrderDate] > CAST(@P1 AS datetime);
-- @P1 = "2026-01-06T08:47:12.000"
