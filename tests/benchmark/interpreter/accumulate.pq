List.Accumulate({1..3000000}, 0, (state, current) => Number.Mod(state * 31 + current, 1000003))
