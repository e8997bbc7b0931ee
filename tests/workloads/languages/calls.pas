{ Calls Outer > Middle > TList.Find. }
program H;
{$mode objfpc}

type
  TList = class
    function Find(Count: LongInt): LongInt;
  end;

function TList.Find(Count: LongInt): LongInt;
var
  I: LongInt;
begin
  Result := 1;
  for I := 1 to Count do
    Result := (Result * 31 + I) and $FFFFF;
end;

procedure Outer(List: TList);
  function Middle: LongInt;
  begin
    Result := List.Find(100000) + 1;
  end;
var
  I: LongInt;
begin
  for I := 1 to 600 do
    Middle;
end;

begin
  Outer(TList.Create);
end.
