"""A client on the official Python SDK, which behaves as mcp-client.js does."""

import json
import os
import sys

import anyio
import httpx
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client


def transport(command, *args):
    if command.startswith("http:"):
        headers = {"Authorization": "Bearer " + os.environ["INTURN_TOKEN"]}
        return streamable_http_client(command, http_client=httpx.AsyncClient(headers=headers, timeout=60))
    env = {name: os.environ[name] for name in ("INTURN_URL", "INTURN_TOKEN")}
    return stdio_client(StdioServerParameters(command=command, args=list(args), env=env))


def plain(model):
    return model.model_dump(mode="json", by_alias=True, exclude_unset=True)


async def main():
    async with transport(*sys.argv[1:]) as streams, ClientSession(*streams[:2]) as session:
        await session.initialize()
        print(json.dumps([plain(tool) for tool in (await session.list_tools()).tools]), flush=True)
        async for line in anyio.wrap_file(sys.stdin):
            print(json.dumps(plain(await session.call_tool(**json.loads(line)))), flush=True)


anyio.run(main)
