let
    Lines = List.Transform({1..1000000}, each [Quantity = Number.Mod(_, 9), Item = [Price = Number.Mod(_, 100), Tax = 2]])
in
    List.Sum(List.Transform(Lines, each [Quantity] * [Item][Price] + [Item][Tax]))
