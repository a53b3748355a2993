"""The size of the state folder, and freeing its space."""

from attrs import field, frozen, validators

from threadhost.api.storage import Freed, StorageUsage
from threadhost.frontends.lsp.agents import NoParams
from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.server import EditorServer

METHODS = Methods()


@frozen(kw_only=True)
class StorageParams:
    limit: int = field(default=10, validator=[validators.ge(1), validators.le(1000)])


@frozen(kw_only=True)
class PruneParams:
    before: float
    thread_ids: list[str] | None = None
    dry_run: bool = False


@METHODS.request("threadhost/storage/usage")
async def usage(ls: EditorServer, params: StorageParams) -> StorageUsage:
    return await ls.api.storage.usage(params.limit)


@METHODS.request("threadhost/storage/compact")
async def compact(ls: EditorServer, params: NoParams) -> Freed:
    return await ls.api.storage.compact()


@METHODS.request("threadhost/storage/prune")
async def prune(ls: EditorServer, params: PruneParams) -> Freed:
    among = None if params.thread_ids is None else set(params.thread_ids)
    return await ls.api.storage.prune(ls.client, params.before, among, params.dry_run)
