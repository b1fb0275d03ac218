let
    Source = Folder.Files("C:\Data\daily"),
    Navigation1 = Source{0}[Content]
in
    Navigation1
