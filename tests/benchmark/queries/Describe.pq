(contact as text, tags as text) as text =>
let
    Words = List.Select(Text.Split(Text.Trim(contact), " "), each _ <> ""),
    Initials = Text.Combine(List.Transform(Words, each Text.Upper(Text.Start(_, 1)))),
    Labels = Text.Split(tags, ";"),
    Priority = if List.Contains(Labels, "urgent") then "high" else "normal"
in
    Initials & "-" & Priority & "-" & Text.From(List.Count(Labels))
