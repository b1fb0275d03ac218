let
    Fibonacci = (n) => if n < 2 then n else @Fibonacci(n - 1) + @Fibonacci(n - 2)
in
    Fibonacci(32)
