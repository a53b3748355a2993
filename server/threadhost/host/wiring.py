"""Which parts a host is made of. All of them are imported at its start, so that they come from one build."""

import contextlib
from collections.abc import AsyncIterator

import anyio

from threadhost.acp.launcher import Launcher
from threadhost.api import Api
from threadhost.api.agents import AgentsApi
from threadhost.api.clients import ClientsApi
from threadhost.api.comments import CommentsApi
from threadhost.api.deletion import Deletion
from threadhost.api.drafts import Drafts
from threadhost.api.forks import ForksApi
from threadhost.api.interruptions import InterruptionsApi
from threadhost.api.jobs import JobsApi
from threadhost.api.limits import LimitsApi
from threadhost.api.overview import OverviewApi
from threadhost.api.review import ReviewApi
from threadhost.api.rules import RulesApi
from threadhost.api.sessions import SessionsApi
from threadhost.api.steering import SteeringApi
from threadhost.api.storage import StorageApi
from threadhost.api.threads import ThreadsApi
from threadhost.api.tools import ToolsApi
from threadhost.api.turns import TurnsApi
from threadhost.api.worktrees import WorktreesApi
from threadhost.codec import WIRE
from threadhost.config import ConfigFile
from threadhost.features.comments.feature import Comments
from threadhost.features.costs import TurnCosts
from threadhost.features.forks.feature import Forks
from threadhost.features.notify.feature import Notifier
from threadhost.features.review.feature import Review
from threadhost.features.search.feature import Search
from threadhost.features.storage.shrinker import Shrinker
from threadhost.features.tools.feature import ClientTools
from threadhost.features.transcripts.feature import Transcripts
from threadhost.features.workspace.documents import Buffers
from threadhost.features.workspace.feature import Workspace
from threadhost.features.worktrees.feature import Worktrees
from threadhost.runtime.agent_limit import AgentLimit
from threadhost.runtime.committer import Committer
from threadhost.runtime.context import Context
from threadhost.runtime.registry import ThreadRegistry
from threadhost.store.database import Database
from threadhost.tasks import open_tasks


@contextlib.asynccontextmanager
async def open_host(database: Database, config_path: str, launcher: Launcher | None = None) -> AsyncIterator[Api]:
    """A running host with no socket. Leaving ends its turns, its agents and all its tasks."""
    folder, config, buffers = database.path.parent, ConfigFile(config_path), Buffers()
    launcher = launcher or Launcher(folder)
    launcher.kill_leftovers()
    async with open_tasks() as tasks:
        tools, workspace, transcripts = ClientTools(folder), Workspace(buffers, config), Transcripts(tasks)
        context = Context(
            tasks=tasks, committer=Committer(database), config=config, launcher=launcher, files=workspace, tools=tools
        )
        threads = ThreadRegistry(context)
        review = Review(threads, buffers, folder)
        worktrees = Worktrees(threads, folder)
        notifier = Notifier(threads)
        search = Search(threads, folder)
        shrinker = Shrinker(threads)
        # Outside turns are caught up with, and a worktree is set up, before a checkpoint is taken.
        context.observers += [transcripts, worktrees, tools, workspace, review]
        context.observers.append(TurnCosts())
        context.prompt_filters += [worktrees.point_attachments, workspace.with_unsaved_text]

        deletion = Deletion(threads, transcripts, review, worktrees)
        drafts = Drafts(threads, deletion.delete)
        turns = TurnsApi(threads, drafts, transcripts)
        review_api = ReviewApi(threads, review)
        api = Api(
            state_dir=folder,
            reader=threads.reader,
            buffers=buffers,
            agents=AgentsApi(config, launcher),
            clients=ClientsApi(threads, drafts, transcripts),
            threads=ThreadsApi(threads, drafts, deletion, search, worktrees),
            turns=turns,
            steering=SteeringApi(threads, turns),
            jobs=JobsApi(threads),
            limits=LimitsApi(threads, turns),
            interruptions=InterruptionsApi(threads, turns),
            forks=ForksApi(threads, drafts, turns, Forks(threads, review.work_trees, worktrees), review),
            review=review_api,
            comments=CommentsApi(threads, Comments(threads, review, buffers), turns, review_api),
            overview=OverviewApi(threads, notifier),
            rules=RulesApi(threads),
            worktrees=WorktreesApi(threads, worktrees, turns),
            sessions=SessionsApi(threads, transcripts, deletion),
            storage=StorageApi(threads, deletion, review, shrinker),
            tools=ToolsApi(threads, tools),
        )
        api.threads.former_paths = review.former_paths
        api.status["notify"] = lambda: WIRE.dump(notifier.status())
        if database.set_aside:
            api.warnings.append(f"The store was damaged. It is kept as {database.set_aside}, and a new one was begun.")
        AgentLimit(threads)
        threads.recover()
        drafts.recover()
        api.limits.recover()
        tasks.start(shrinker.move_old_rows())
        api.interruptions.recover()
        try:
            yield api
        finally:
            with anyio.CancelScope(shield=True):
                await threads.close()
                await search.close()
