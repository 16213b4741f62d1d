-- What the dashboard needs. No page reads more than a track's open findings: all other figures come from the three
-- tables of sums, which a trigger keeps in step with `findings`.

create extension if not exists pg_trgm;

-- Repositories that were backfilled from a clone, and are not on GitHub.
create sequence local_repository_ids increment -1;
create unique index on repositories (name) where id < 0;
create index on tracks (repository_id, kind, id);

alter table runs
    -- Its place in the history: when it began or, if it was backfilled, when its commit was made.
    add happened_at timestamptz not null default now(),
    add subject text not null default '',
    add author text not null default '',
    add tag text,
    -- The first analysis of a branch. What it finds was there before, and does not count as introduced.
    add baseline boolean not null default false;

create type finding_status as enum ('open', 'ignored', 'fixed');
alter table findings
    -- Whether `ignores` has its fingerprint.
    add ignored boolean not null default false,
    add status finding_status not null generated always as (case
        when state = 'fixed' then 'fixed'::finding_status when ignored then 'ignored' else 'open' end) stored,
    add urgency smallint not null generated always as (
        case severity when 'error' then 2 when 'warning' then 1 else 0 end) stored,
    add words text not null generated always as (
        lower(message || ' ' || path || ' ' || target || ' ' || fingerprint)) stored,
    -- When it last appeared, and when anything about it last changed.
    add opened_at timestamptz not null default now(),
    add changed_at timestamptz not null default now(),
    -- The run whose commit has the lines of `detail` and `excerpts`.
    add seen_in bigint,
    add excerpts json not null default '[]',
    -- A digest of what stays the same when its file moves.
    add likeness text not null default '';
create index on findings (track_id) where state <> 'fixed';
create index on findings (track_id, status, inherited, urgency, opened_at, id);
create index on findings (track_id, urgency, opened_at, id);
create index on findings (track_id, opened_at, id);
create index on findings (track_id, rule, urgency, opened_at, id);
create index on findings (track_id, inherited, changed_at) where status = 'fixed';
create index on findings (fingerprint);
-- An index entry cannot be as long as a path or a name can.
create index findings_by_path_idx on findings (track_id, left(path, 200) text_pattern_ops);
create index on findings (track_id, left(target, 200), status);
create index on findings using gin (words gin_trgm_ops);
create index on findings using gin (configurations);
-- With the usual statistics, a rare word or directory can pass for a common one, and be sought in every finding.
alter table findings alter words set statistics 1000;
alter index findings_by_path_idx alter 2 set statistics 1000;

alter table finding_events add reason text;

-- How many findings each track has now.
create table totals (
    track_id bigint not null references tracks on delete cascade,
    inherited boolean not null,
    rule text not null,
    severity text not null,
    status finding_status not null,
    findings bigint not null,
    primary key (track_id, inherited, rule, severity, status)
);

-- What each day, in UTC, did to a branch.
create table days (
    track_id bigint not null references tracks on delete cascade,
    inherited boolean not null,
    day date not null,
    rule text not null,
    -- The change in the number of open findings.
    growth integer not null,
    introduced integer not null,
    fixed integer not null,
    primary key (track_id, inherited, day, rule)
);

-- The findings that were fixed in a pull request, by the branch that it was meant for.
create table catches (
    repository_id bigint not null references repositories on delete cascade,
    branch text not null,
    inherited boolean not null,
    day date not null,
    rule text not null,
    findings integer not null,
    primary key (repository_id, branch, inherited, day, rule)
);

-- Each changed finding leaves the sums as it was (-1), and enters them as it is (+1).
create function add_up_findings() returns trigger language plpgsql as $$
begin
    execute format($sql$
        with moves as materialized (
            select new.track_id, new.rule, (new.changed_at at time zone 'UTC')::date as day, side.*,
                repository_id, kind, base_ref, baseline
            from new_rows as new left join %s as old using (id)
            join tracks on tracks.id = new.track_id left join runs on runs.id = new.seen_in,
            lateral (values
                (1, new.severity, new.inherited, new.status, coalesce(old.status, 'fixed')),
                (-1, old.severity, old.inherited, old.status, new.status)
            ) as side (sign, severity, inherited, status, other)
            where side.status is not null
            and (old.severity, old.inherited, old.status) is distinct from (new.severity, new.inherited, new.status)
        ), now as (
            insert into totals select track_id, inherited, rule, severity, status, sum(sign) from moves
            group by 1, 2, 3, 4, 5
            on conflict on constraint totals_pkey do update set findings = totals.findings + excluded.findings
        ), daily as (
            insert into days select track_id, inherited, day, rule, sum(sign * (status = 'open')::int),
                count(*) filter (where sign = 1 and other = 'fixed' and status <> 'fixed' and baseline is not true),
                count(*) filter (where sign = 1 and other <> 'fixed' and status = 'fixed')
            from moves where kind = 'branch' group by 1, 2, 3, 4
            on conflict on constraint days_pkey do update set growth = days.growth + excluded.growth,
                introduced = days.introduced + excluded.introduced, fixed = days.fixed + excluded.fixed
        )
        insert into catches select repository_id, base_ref, inherited, day, rule, sum(sign)
        from moves where kind = 'pull' and status = 'fixed' and base_ref is not null group by 1, 2, 3, 4, 5
        on conflict on constraint catches_pkey do update set findings = catches.findings + excluded.findings
    $sql$, case tg_op when 'UPDATE' then 'old_rows' else '(select * from new_rows where false)' end);
    return null;
end $$;
create trigger add_up_new after insert on findings referencing new table as new_rows execute function add_up_findings();
create trigger add_up_changed after update on findings referencing old table as old_rows new table as new_rows
    execute function add_up_findings();

-- The build at each branch's latest analysed commit. A push rewrites only the rows that it changes.
create table targets (
    track_id bigint not null references tracks on delete cascade,
    name text not null,
    kind text not null,
    path text not null,
    line integer not null,
    configurations text[] not null,
    links integer not null,
    dependents integer not null,
    primary key (track_id, name)
);
create table links (
    track_id bigint not null references tracks on delete cascade,
    target text not null,
    library text not null,
    public boolean not null,
    configurations text[] not null,
    path text not null,
    line integer not null,
    text text not null,
    primary key (track_id, target, library)
);
create index on links (track_id, library, target);
create table backends (
    track_id bigint not null references tracks on delete cascade,
    name text not null,
    done integer not null,
    missing integer not null,
    optional integer not null,
    files integer not null,
    places integer not null,
    detail text not null,
    primary key (track_id, name)
);

-- A fix that someone asked for on the dashboard. It is waiting until it has an answer.
create table fix_requests (
    id bigint generated always as identity primary key,
    finding_id bigint not null references findings on delete cascade,
    actor text not null,
    at timestamptz not null default now(),
    answer text,
    pull bigint
);
create index on fix_requests (finding_id);
create unique index on fix_requests (finding_id) where answer is null;

alter table sessions
    add writable bigint[] not null default '{}',
    -- The server's operator, who sees the repositories that are not on GitHub.
    add operator boolean not null default false;

-- Each signs the operator in, once.
create table sign_in_links (
    token_hash bytea primary key,
    expires_at timestamptz not null
);
