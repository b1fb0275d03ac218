List.Sum(
    List.Generate(
        () => [i = 0, total = 0],
        each [i] < 1000000,
        each [i = [i] + 1, total = Number.Mod([total] + [i], 1000)],
        each [total]
    )
)
