"""A process's one producer: messages leave in the order in which they were given."""

import asyncio
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError

from shophand.bus.kafka_client import MAX_RECORD_BYTES, REQUEST_TIMEOUT_MS, connection, partition_of, stop
from shophand.bus.message import Message
from shophand.clock import now
from shophand.errors import Outage
from shophand.settings import KafkaSettings
from shophand.telemetry import log

_CONFIRM_SECONDS = 10
_MAX_UNSENT = 50_000


class _Sending(NamedTuple):
    message: Message
    confirmed: asyncio.Future[None] | None = None
    wanted_until: datetime | None = None


class Sender:
    def __init__(self, settings: KafkaSettings, client_id: str) -> None:
        self.broken = asyncio.Event()
        self._settings = settings
        self._client_id = client_id
        self._producer = self._new_producer()
        self._unsent: asyncio.Queue[_Sending] = asyncio.Queue()
        self._still_wanted: list[_Sending] = []
        self._using = asyncio.Lock()
        """A producer that is stopped while it asks about a topic waits for the answer for ever."""
        self._tasks: list[asyncio.Task[None]] = []

    async def connect(self) -> None:
        await self._producer.start()
        self._tasks += map(asyncio.create_task, (self._keep_sending(), self._keep_mending()))

    async def close(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(2):
                await self._unsent.join()
        for task in self._tasks:
            task.cancel()
        await stop(self._producer)

    async def send(self, message: Message) -> None:
        confirmed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._unsent.put_nowait(_Sending(message, confirmed))
        try:
            async with asyncio.timeout(_CONFIRM_SECONDS):
                await confirmed
        except TimeoutError:
            raise Outage("Kafka did not confirm a message in time") from None

    def send_soon(self, message: Message, wanted_until: datetime | None) -> None:
        """If it fails, it is sent again, out of order, for as long as it is wanted."""
        if self._unsent.qsize() < _MAX_UNSENT:
            self._unsent.put_nowait(_Sending(message, None, wanted_until))

    def _new_producer(self) -> AIOKafkaProducer:
        """Not FastStream's, which doubles the cost of a message and adds nothing that we use."""
        return AIOKafkaProducer(
            **connection(self._settings),
            client_id=self._client_id,
            request_timeout_ms=REQUEST_TIMEOUT_MS,
            enable_idempotence=True,
            max_request_size=MAX_RECORD_BYTES,
            max_batch_size=2**17,
            partitioner=partition_of,
        )

    async def _keep_sending(self) -> None:
        while True:
            sending = await self._unsent.get()
            try:
                if sending.confirmed is None or not sending.confirmed.cancelled():
                    (await self._hand_over(sending.message)).add_done_callback(partial(self._settle, sending))
            except Exception as error:
                self._fail(sending, error)
            finally:
                self._unsent.task_done()

    async def _keep_mending(self) -> None:
        """A process that is not ready gets no requests, so no next message would find Kafka back."""
        while self._still_wanted or await self.broken.wait():
            await asyncio.sleep(1)
            with suppress(KafkaError, OSError):
                async with self._using:
                    await self._mend()
                # Only here, so that a message which Kafka will never take is tried once a second.
                again, self._still_wanted = self._still_wanted, []
                for sending in again:
                    if sending.wanted_until and now() < sending.wanted_until:
                        self._unsent.put_nowait(sending)

    async def _mend(self) -> None:
        """After some errors an idempotent producer refuses everything for good."""
        if self.broken.is_set():
            await stop(self._producer)
            self._producer = self._new_producer()
            await self._producer.start()
            self.broken.clear()

    async def _hand_over(self, message: Message) -> asyncio.Future[Any]:
        headers = [(name, value.encode()) for name, value in message.headers.items()]
        topic, key = self._settings.prefix + message.topic, message.key.encode()
        async with self._using:
            await self._mend()
            sent: asyncio.Future[Any] = await self._producer.send(topic, message.value, key, headers=headers)
            return sent

    def _settle(self, sending: _Sending, sent: asyncio.Future[Any]) -> None:
        if error := (Outage("the producer stopped") if sent.cancelled() else sent.exception()):
            self._fail(sending, error)
        elif sending.confirmed and not sending.confirmed.done():
            sending.confirmed.set_result(None)

    def _fail(self, sending: _Sending, error: BaseException) -> None:
        if not self.broken.is_set():
            log.warning("cannot publish to Kafka", error=repr(error)[:200])
        self.broken.set()
        if sending.wanted_until:
            self._still_wanted.append(sending)
        if sending.confirmed and not sending.confirmed.done():
            sending.confirmed.set_exception(Outage(f"cannot publish to Kafka: {error!r}"))
