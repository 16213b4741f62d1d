-- The queue lives in the schema `graphile_worker`, which that library migrates itself.

-- Each webhook delivery that was accepted, so that a second copy does nothing.
create table deliveries (
    guid text primary key,
    event text not null,
    received_at timestamptz not null default now()
);
create index on deliveries using brin (received_at);

-- How far a recurring sweep has come.
create table watermarks (
    name text primary key,
    at timestamptz not null
);

create table installations (
    id bigint primary key,
    -- GitHub's rate limit: no worker asks anything of this installation until then.
    paused_until timestamptz,
    -- The last pause for which GitHub gave no time. One that follows soon after is twice as long.
    pause interval not null default '0',
    writes_contents boolean not null default true
);

-- The most that the server's operator lets the App say in a repository.
create type ceiling as enum ('silent', 'check', 'review');

create table repositories (
    -- GitHub's, which outlives renames and transfers. Negative ids are kept for repositories that are not on GitHub.
    id bigint primary key,
    installation_id bigint references installations,
    name text not null,
    url text not null,
    private boolean not null,
    default_branch text not null,
    mode ceiling,
    -- Since when the App has had no access: suspended, uninstalled or deleted.
    removed_at timestamptz,
    -- When GitHub was asked for the fields above. An older answer never overwrites a newer one.
    checked_at timestamptz not null
);
create index on repositories (installation_id);

-- A line of commits with a history of findings: a branch, a pull request, or an entry of a merge queue.
create type track_kind as enum ('branch', 'pull', 'queue');
create type track_state as enum ('open', 'merged', 'closed');
create table tracks (
    id bigint generated always as identity primary key,
    repository_id bigint not null references repositories on delete cascade,
    kind track_kind not null,
    -- The branch's name, or the pull request's number.
    name text not null,
    title text not null default '',
    author text not null default '',
    state track_state not null default 'open',
    unique (repository_id, kind, name)
);

-- One analysis of one commit. Its findings are not here, so a run that changes nothing costs one row.
create type run_state as enum ('running', 'analysed', 'failed', 'cancelled');
create table runs (
    id bigint generated always as identity primary key,
    track_id bigint not null references tracks on delete cascade,
    head_sha text not null,
    -- What a change was compared with. All three are null for a branch.
    base_ref text,
    base_sha text,
    merge_base_sha text,
    -- The command that asked for it, so that a job which is tried again does not ask twice.
    request text,
    state run_state not null default 'running',
    failures integer not null default 0,
    error text,
    -- The report without its findings. `json` and not `jsonb`, which cannot hold a NUL from a repository's file.
    report json,
    open_findings integer,
    started_at timestamptz not null default now(),
    finished_at timestamptz,
    -- When GitHub had been told everything.
    published_at timestamptz
);
create index on runs (track_id, id desc);
create index on runs (head_sha);

-- One row for each cause on each track, rewritten only when it changes.
-- A finding is `withheld` while the part of the build that showed it cannot be evaluated.
create type finding_state as enum ('open', 'withheld', 'fixed');
create table findings (
    id bigint generated always as identity primary key,
    track_id bigint not null references tracks on delete cascade,
    fingerprint text not null,
    state finding_state not null default 'open',
    rule text not null,
    severity text not null check (severity in ('note', 'warning', 'error')),
    inherited boolean not null,
    configurations text[] not null,
    target text not null,
    path text not null,
    line integer not null,
    message text not null,
    detail json not null,
    -- How many gaps the analysis had when it last saw this finding. With more, its absence proves nothing.
    gaps integer not null,
    -- The run that set out to commit this finding's fix, or 0 once it has. No other will do so unasked.
    pushed_in bigint,
    unique (track_id, fingerprint)
);
create index on findings (track_id, state);

-- Written only when something changes.
create type event_kind as enum ('appeared', 'fixed', 'ignored', 'reopened');
create table finding_events (
    id bigint generated always as identity primary key,
    finding_id bigint not null references findings on delete cascade,
    kind event_kind not null,
    run_id bigint references runs on delete cascade,
    actor text,
    at timestamptz not null default now()
);
create index on finding_events (finding_id);
create index on finding_events (run_id);

-- A maintainer's decision holds for the whole repository, so it outlives the pull request where it was made.
create table ignores (
    repository_id bigint not null references repositories on delete cascade,
    fingerprint text not null,
    reason text not null,
    actor text not null,
    at timestamptz not null default now(),
    primary key (repository_id, fingerprint)
);

-- Someone signed in to the dashboard. Neither their cookie nor their GitHub token is stored.
create table sessions (
    cookie_hash bytea primary key,
    login text not null,
    -- What GitHub said that they may read. It is believed until `expires_at`, and then asked again.
    repositories bigint[] not null,
    expires_at timestamptz not null
);
