-- Five years of a busy fork, and of eleven quiet ones: :runs runs, and ten times as many finding events.
-- Findings are inserted open and then fixed, so that the sums come from the same trigger as in use.

truncate repositories restart identity cascade;
select setseed(0.5);
set work_mem = '256MB';

-- Indexes are built quicker afterwards.
create temp table saved as select indexname, indexdef from pg_indexes where tablename = 'findings' and indexname like '%idx';
do $$ declare name text; begin
    for name in select indexname from saved loop execute format('drop index %I', name); end loop;
end $$;
create function build_indexes() returns void language plpgsql set maintenance_work_mem = '512MB' as $$ declare sql text; begin
    for sql in select indexdef from saved loop execute sql; end loop;
    alter index findings_by_path_idx alter 2 set statistics 1000;
end $$;

insert into repositories (id, name, url, private, default_branch, checked_at)
select n, 'acme/fork-' || n, 'https://github.example/acme/fork-' || n, true, 'main', now() from generate_series(1, 12) as n;
insert into sessions (cookie_hash, login, repositories, writable, expires_at)
select sha256('bench'), 'maintainer', array_agg(id), array_agg(id), now() + interval '1 day' from repositories;
insert into tracks (repository_id, kind, name) select id, 'branch', 'main' from repositories order by id;
insert into tracks (repository_id, kind, name, title, author, state)
select 1, 'pull', n, '[mlir] Change number ' || n, 'contributor',
    (case when n > :runs / 5 - 100 then 'open' when n % 10 = 0 then 'closed' else 'merged' end)::track_state
from generate_series(1, :runs / 5) as n;

create temp table plan as
select *, (sum(runs) over (order by id) - runs)::bigint as runs_before from (
    select id, kind,
        case when id = 1 then :runs * 489 / 1000 when kind = 'branch' then :runs / 1000 else 2 + id % 2 end as runs,
        case when id = 1 then :runs * 4 when kind = 'branch' then :runs / 100 else 5 end as findings,
        -- One finding in so many is never fixed.
        case when id = 1 then 80 else 10 end as lasting,
        now() - interval '1825 days' * case kind when 'branch' then 1 else 1 - (id - 13) * 5.0 / :runs end as began,
        case kind when 'branch' then interval '1825 days' else interval '1 hour' end as span
    from tracks
) as sizes;

insert into runs (id, track_id, head_sha, base_ref, base_sha, state, report, started_at, finished_at, published_at,
    happened_at, subject, author, baseline) overriding system value
select runs_before + n, id, left(md5(id || '/' || n) || md5(n::text), 40), case kind when 'pull' then 'main' end,
    case kind when 'pull' then repeat('a', 40) end, 'analysed',
    '{"findings": [], "fixed": [], "incomplete": [], "unreached": [], "conflicts": [], "configurations": [
        {"name": "static", "state": "complete", "targets": 2000}, {"name": "shared", "state": "complete", "targets": 2000},
        {"name": "dylib", "state": "complete", "targets": 2000}, {"name": "cross", "state": "complete", "targets": 2000}],
      "timings": [{"stage": "evaluate", "seconds": 0.9}, {"stage": "rules", "seconds": 0.6}]}',
    at, at + interval '2 seconds', at, at, '[llvm] Change something (#' || n || ')', 'contributor', kind = 'branch' and n = 1
from plan, generate_series(1, runs) as n, lateral (select began + span * n / runs as at) as moment;

create temp table lives as
select row_number() over (order by id, n) as id, id as track_id, runs_before + first as appeared,
    case when random() * lasting >= 1 then runs_before + least(runs, first + 1 + floor(random() ^ 4 * runs / 50)::int) end as fixed,
    (array['unused-link', 'missing-link', 'lost-variable', 'unknown-target', 'duplicate-runtime', 'undefined-variable',
        'generated-header-race', 'leaked-variable', 'shadowed-cache', 'non-native-tool', 'incomplete-backend',
        'passthrough-attribute', 'forbidden-link', 'configure-error', 'link-cycle'])[1 + floor(random() ^ 3 * 15)::int] as rule,
    (array['note', 'warning', 'error'])[1 + floor(random() ^ 4 * 3)::int] as severity,
    floor(random() * 2000)::int as target, floor(random() * 2000)::int as library
from plan, generate_series(1, findings) as n, lateral (select 1 + (n - 1)::bigint * (runs - 1) / findings as first) as start;

insert into findings (id, track_id, fingerprint, rule, severity, inherited, configurations, target, path, line, message,
    detail, excerpts, gaps, seen_in, opened_at, changed_at, ignored) overriding system value
select lives.id, lives.track_id, left(md5(lives.id::text), 16), rule, severity, lives.id % 5 = 0,
    (array['static', 'cross', 'shared', 'dylib'])[1 + lives.id % 4:], 'Target' || target, path, 12,
    format('`Target%s` links `Library%s`, but its sources use nothing of it', target, library),
    json_build_object('help', repeat('What will happen, and what to do. ', 5), 'subject', 'Library' || library,
        'affected', '[]'::json, 'related', '[]'::json,
        'chains', '[{"kind": "links", "title": "the link", "steps": [{"name": "A", "note": ""}, {"name": "B", "note": "links"}]}]'::json,
        'fix', json_build_object('safe', true, 'title', 'remove it', 'patch', repeat(E'   MLIRSomeLibrary\n', 20))),
    '[{"before": ["", "  LINK_LIBS PUBLIC", "  MLIRIR"], "line": ["  ", "Library", ""], "after": ["  )", "", "endif()"]}]',
    0, appeared, happened_at, happened_at, lives.id % 47 = 0
from lives join runs on runs.id = appeared,
    format('%s/lib/Part%s/Area%s/CMakeLists.txt', (array['llvm', 'mlir', 'clang'])[1 + target % 3], target / 5, target) as path
order by lives.id;
update findings set state = 'fixed', changed_at = happened_at from lives join runs on runs.id = fixed where findings.id = lives.id;

insert into finding_events (finding_id, kind, run_id, at)
select lives.id, kind::event_kind, run, happened_at
from lives, lateral (values ('appeared', appeared), ('fixed', fixed)) as events (kind, run) join runs on runs.id = run order by run;

-- The size of LLVM's build, in which nearly everything links one library.
insert into links select distinct on (n, library) 1, 'Target' || n, 'Target' || library, k % 2 = 0,
    '{static,shared,dylib,cross}', 'llvm/lib/Area' || n || '/CMakeLists.txt', 10 + k, 'Target' || library
from generate_series(1, 1999) as n, generate_series(0, 7) as k, lateral (select (k * 37 * n / 300) % n as library) as chosen;
insert into targets select 1, 'Target' || n, 'STATIC_LIBRARY', 'llvm/lib/Area' || n || '/CMakeLists.txt', 1,
    '{static,shared,dylib,cross}', (select count(*) from links where track_id = 1 and target = 'Target' || n),
    (select count(*) from links where track_id = 1 and library = 'Target' || n)
from generate_series(0, 1999) as n;
insert into backends select 1, 'Backend' || n, 60, 0, 0, 400, 4000, json_build_object(
    'name', 'Backend' || n, 'directory', 'llvm/lib/Target/Backend' || n, 'architectures', '[]'::json, 'machines', '[]'::json,
    'checklist', (select json_agg(json_build_object('site', 'Site' || k, 'status', 'done', 'reason', 'all others are here',
        'location', json_build_object('path', 'llvm/lib/TargetParser/Triple.cpp', 'line', k))) from generate_series(1, 60) as k),
    'footprint', (select json_agg(json_build_object('path', 'llvm/lib/File' || k || '.cpp', 'places',
        (select json_agg(json_build_object('line', line, 'kind', 'name', 'text', 'case Triple::backend:'))
            from generate_series(1, 10) as line))) from generate_series(1, 400) as k))
from generate_series(1, 25) as n;
