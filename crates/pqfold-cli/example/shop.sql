CREATE TABLE Orders (
    OrderID   INTEGER PRIMARY KEY,
    OrderDate DATETIME NOT NULL,
    Product   NVARCHAR(40) NOT NULL,
    Quantity  INT NOT NULL,
    Amount    DECIMAL(9, 2)
);
CREATE INDEX OrdersByDate ON Orders (OrderDate);

INSERT INTO Orders VALUES
    (1, '2026-01-05 09:15:00',     'Kettle',     1, 34.50),
    (2, '2026-01-05 14:02:31',     'Teapot',     2, 48.00),
    (3, '2026-01-06 08:47:12',     'Mug',        6, 41.94),
    (4, '2026-01-07 17:30:00',     'Cafetière',  1, NULL),
    (5, '2026-01-08 11:20:45.003', 'Tea towels', 3, 14.97);
