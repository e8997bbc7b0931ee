{ Touches each new page once, through one field. See pages.h. }
program Faults;
{$mode objfpc}
uses BaseUnix, Syscall;

type
  TEntry = record
    Day: LongInt;
    Amount: Int64;
  end;
  PAccount = ^TAccount;
  TAccount = record
    Id, Balance: Int64;
    Next: PAccount;
    History: array[0..5] of TEntry;
  end;
  TRow = record
    Key, Total: Int64;
    Rest: array[0..4079] of Byte;
  end;

var
  First: TAccount;
  { The first and last may share their pages. }
  Rows: array[0..32] of TRow;

function Fresh: PAccount;
begin
  Result := Fpmmap(nil, 4096, PROT_READ or PROT_WRITE, MAP_PRIVATE or MAP_ANONYMOUS, -1, 0);
end;

procedure SetBalance(Account: PAccount);
begin
  Account^.Balance := 1;
end;

procedure SetId(var Account: TAccount);
begin
  Account.Id := 2;
end;

procedure Pay(Account: PAccount; When: Int64);
begin
  Account^.Next^.History[When].Amount := 3;
end;

procedure SetRow(Index: Int64);
begin
  Rows[Index].Total := 4;
end;

const
  PR_SET_THP_DISABLE = 41;

var
  I: Int64;

begin
  Do_SysCall(syscall_nr_prctl, PR_SET_THP_DISABLE, 1, 0, 0, 0);
  for I := 1 to 61 do SetBalance(Fresh);
  for I := 1 to 59 do SetId(Fresh^);
  for I := 1 to 53 do
  begin
    First.Next := Fresh;
    Pay(@First, I mod 6);
  end;
  for I := 1 to 31 do SetRow(I);
end.
