{ Routines so brief that they are mostly prologue and epilogue. }
program B;
{$mode objfpc}

function Leaf(X: Int64): Int64;
begin
  Result := X + 1;
end;

function Middle(X, Y, Z: Int64): Int64;
begin
  Result := Leaf(X) + Leaf(Y) + Leaf(Z) + X + Y + Z;
end;

procedure Outer;
var
  I: LongInt;
begin
  for I := 1 to 20000000 do
    Middle(I, 2, 3);
end;

begin
  Outer;
end.
