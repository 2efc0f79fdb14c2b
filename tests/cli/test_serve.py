"""`station serve` as a process, through Modbus and REST."""

import asyncio
import socket
import sys
from pathlib import Path

import httpx
import pytest
from pymodbus.client import AsyncModbusTcpClient

from benchmarks.served import Served
from station.plc.simulated import SimulatedPlc
from tests.cli.conftest import TIMEOUT_S, Cli

READY, BUSY, DONE, SIMULATED = 1, 2, 4, 64
SERIAL = [0x4831, 0]  # H1


async def poll(look):
    async with asyncio.timeout(TIMEOUT_S):
        while not await look():  # noqa: ASYNC110 (another process has no event to wait for)
            await asyncio.sleep(0.02)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs SIGTERM and systemd's socket")
async def test_a_power_cut_in_a_cycle_then_parts_by_rest_and_by_modbus_then_a_clean_stop(
    worker_address, tmp_path, monkeypatch, capfd
):
    monkeypatch.chdir(tmp_path)
    cli = Cli(worker_address, capfd)  # which hears the station's standard error too
    headers = {"Authorization": "Bearer " + cli("token", "add", "test").out.strip()}
    cli.config("[plc]\nwatchdog_s = 60")

    with Served(Path("data"), "--config", "config.toml", "--real-time") as served:
        url, port = served.url, served.modbus_port
        async with httpx.AsyncClient(base_url=url, headers=headers) as rest:
            async with AsyncModbusTcpClient("127.0.0.1", port=port, reconnect_delay=0) as modbus:
                await modbus.write_registers(10, SERIAL)
                await modbus.write_registers(0, [1, 0, 1])
                assert (await modbus.read_input_registers(0)).registers == [BUSY | SIMULATED]

            async def measuring():
                return ((await rest.get("/api/v1/state")).json()["running"] or {}).get("step")

            await poll(measuring)
        served.kill()

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("notify")
        systemd.settimeout(TIMEOUT_S)
        monkeypatch.setenv("NOTIFY_SOCKET", "notify")
        monkeypatch.setenv("WATCHDOG_USEC", "1000000")
        with Served(Path("data"), "--config", "config.toml") as served:
            url, port = served.url, served.modbus_port
            assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
            async with AsyncModbusTcpClient("127.0.0.1", port=port, reconnect_delay=0) as modbus:
                await modbus.write_registers(10, SERIAL)
                await modbus.write_registers(0, [1, 0, 1])  # the same Start, still held
                assert not (await modbus.read_input_registers(0)).registers[0] & (BUSY | DONE)
                await modbus.write_register(0, 0)
                assert (await modbus.read_input_registers(0)).registers == [READY | SIMULATED]

            async with httpx.AsyncClient(base_url=url, headers=headers, timeout=TIMEOUT_S) as rest:
                start = {"serial": "R1-thinning", "recipe": "steel-plate", "wait": True}
                assert (await rest.post("/api/v1/start", json=start)).json()["result"]["reason"] == 1
                async with SimulatedPlc(port) as plc:
                    reading = await plc.test("H1")
                    assert (reading.ok, reading.serial) == (True, "H1")
                    assert (await plc.test("R1-thinning")).reason == 14
                    assert (await rest.post("/api/v1/start", json=start | {"serial": "R2"})).status_code == 409
            process = served.processes()[0]
            process.terminate()
            assert (process.wait(TIMEOUT_S), capfd.readouterr().err) == (0, "")
    stored = [(each["serial"], each["verdict"], each["attempt"]) for each in cli("export").lines]
    assert stored == [("H1", "aborted", 1), ("R1-thinning", "fail", 1), ("H1", "pass", 1)]


@pytest.mark.parametrize(("option", "other"), [("--port", "--modbus-port"), ("--modbus-port", "--port")])
def test_a_port_that_is_taken_is_named_with_its_remedy(cli, option, other):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        result = cli("serve", option, port, other, "0")
    assert result.status == 2
    assert port in result.err
    assert option in result.err


def test_a_data_folder_that_cannot_be_made_is_named_with_its_remedy(cli):
    result = cli("serve", "--port", "0", "--modbus-port", "0", "--data", "small.toml/data")
    assert result.status == 3
    assert "cannot write in the data folder small.toml" in result.err
