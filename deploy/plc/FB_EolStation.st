(* The PLC's side of the handshake with eol-station, in IEC 61131-3 Structured Text.
   This block has not been compiled or run on a PLC. Try it against the simulated bench first, with DryRun.

   Call it once in every scan. Let the Modbus client write ToStation to holding registers 0 to 50 and read
   FromStation from input registers 0 to 50, each in one request, at least five times a second.

   A rising edge of Execute tests the part. Finished then stays high until Execute drops.
   Release the part on Finished AND PartOk, and on nothing else. *)
FUNCTION_BLOCK FB_EolStation
VAR_INPUT
    Execute     : BOOL;
    Serial      : ARRAY[0..63] OF BYTE;   (* ASCII, filled up with zeros *)
    Recipe      : UINT;
    AbortTest   : BOOL;
    ResetError  : BOOL;
    ProbePlaced : BOOL;                   (* the probe's two limit switches *)
    ProbeAway   : BOOL;
    DryRun      : BOOL;                   (* only while this is TRUE does a simulated bench give PartOk *)
    MaxCycle    : TIME := T#120S;
    FromStation : ARRAY[0..50] OF WORD;
END_VAR
VAR_OUTPUT
    ToStation    : ARRAY[0..50] OF WORD;
    Finished     : BOOL;
    PartOk       : BOOL;
    NoResult     : BOOL;                  (* fault, restart, lost link or timeout: the part is not tested *)
    Reason       : UINT;
    PlaceProbe   : BOOL;
    RemoveProbe  : BOOL;
    StationAlive : BOOL;
    StationError : BOOL;
    Warning      : BOOL;
    Simulated    : BOOL;
END_VAR
VAR
    Phase : INT;                          (* 0 idle, 10 wait for Ready, 20 start, 30 testing, 40 Ack, 50 finished *)
    Ready, Busy, Done, IsOk, IsNok, SameSerial, GiveUp : BOOL;
    Beat : UINT;
    LastBeat, LastCounter : WORD;
    i : INT;
    Trigger : R_TRIG;
    BeatTimer, Silence, StartTimer, CycleTimer : TON;
END_VAR

Ready        := (FromStation[0] AND 16#0001) <> 0;
Busy         := (FromStation[0] AND 16#0002) <> 0;
Done         := (FromStation[0] AND 16#0004) <> 0;
IsOk         := (FromStation[0] AND 16#0008) <> 0;
IsNok        := (FromStation[0] AND 16#0010) <> 0;
StationError := (FromStation[0] AND 16#0020) <> 0;
Simulated    := (FromStation[0] AND 16#0040) <> 0;
Warning      := (FromStation[0] AND 16#0080) <> 0;

BeatTimer(IN := NOT BeatTimer.Q, PT := T#500MS);
IF BeatTimer.Q THEN
    Beat := (Beat + 1) MOD 30000;
END_IF;
Silence(IN := FromStation[1] = LastBeat, PT := T#3S);
LastBeat := FromStation[1];
StationAlive := NOT Silence.Q;

Trigger(CLK := Execute);
StartTimer(IN := Phase = 20, PT := T#2S);
CycleTimer(IN := Phase >= 10 AND Phase <= 30, PT := MaxCycle);
GiveUp := StationError OR NOT StationAlive OR StartTimer.Q OR CycleTimer.Q;

CASE Phase OF
0:  IF Trigger.Q THEN
        FOR i := 0 TO 31 DO
            ToStation[10 + i] := SHL(BYTE_TO_WORD(Serial[2 * i]), 8) OR BYTE_TO_WORD(Serial[2 * i + 1]);
        END_FOR;
        ToStation[2] := UINT_TO_WORD(Recipe);
        Phase := 10;
    END_IF;

10: IF GiveUp THEN
        Phase := 40;
    ELSIF Ready THEN
        LastCounter := FromStation[3];
        Phase := 20;
    END_IF;

20: IF GiveUp THEN
        Phase := 40;
    ELSIF Busy OR Done THEN               (* a refusal can be Done before Busy was seen *)
        Phase := 30;
    END_IF;

30: IF Done THEN
        SameSerial := TRUE;
        FOR i := 10 TO 41 DO
            SameSerial := SameSerial AND FromStation[i] = ToStation[i];
        END_FOR;
        NoResult := NOT SameSerial OR FromStation[3] = LastCounter;
        PartOk := IsOk AND NOT IsNok AND NOT NoResult AND (DryRun OR NOT Simulated);
        Phase := 40;
    ELSIF GiveUp OR NOT Busy THEN         (* neither Busy nor Done: the station has restarted *)
        Phase := 40;
    END_IF;

40: IF NOT Done OR NOT StationAlive THEN
        Phase := 50;
    END_IF;

50: IF NOT Execute THEN
        Phase := 0;
    END_IF;
END_CASE;

IF Phase < 40 THEN
    PartOk := FALSE;
    NoResult := TRUE;
    Reason := 0;
ELSIF Phase = 40 AND FromStation[2] <> 0 THEN
    Reason := WORD_TO_UINT(FromStation[2]);
END_IF;
Finished := Phase = 50;
PlaceProbe := Phase = 30 AND FromStation[50] = 1;
RemoveProbe := Phase = 30 AND FromStation[50] = 2;

ToStation[0] := 16#0000;
IF Phase = 20 THEN
    ToStation[0] := ToStation[0] OR 16#0001;
END_IF;
IF Done AND Phase <> 20 AND Phase <> 30 THEN                  (* also clears the result of a test that was given up *)
    ToStation[0] := ToStation[0] OR 16#0002;
END_IF;
IF Busy AND (AbortTest OR (Phase = 50 AND NoResult)) THEN
    ToStation[0] := ToStation[0] OR 16#0004;
END_IF;
IF ResetError THEN
    ToStation[0] := ToStation[0] OR 16#0008;
END_IF;
ToStation[1] := UINT_TO_WORD(Beat);
IF (PlaceProbe AND ProbePlaced) OR (RemoveProbe AND ProbeAway) THEN
    ToStation[50] := 16#0001;
ELSE
    ToStation[50] := 16#0000;
END_IF;
END_FUNCTION_BLOCK
