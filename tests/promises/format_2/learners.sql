SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.action_sets (
    learner integer NOT NULL,
    id bigint NOT NULL,
    digest text NOT NULL,
    content text NOT NULL
);
CREATE TABLE public.belated_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.events (
    learner integer NOT NULL,
    number bigint NOT NULL,
    kind text NOT NULL,
    stamp double precision NOT NULL,
    clock double precision NOT NULL,
    at double precision NOT NULL,
    decision text,
    key text NOT NULL,
    revision integer NOT NULL,
    request text NOT NULL,
    value double precision,
    early boolean,
    journey text,
    subject text,
    action text,
    probability double precision,
    held_out boolean,
    holdout double precision,
    earlier text,
    action_set bigint,
    size integer,
    deferred boolean,
    ranking text,
    item text,
    state text
);
CREATE TABLE public.exposures (
    learner integer NOT NULL,
    period bigint NOT NULL,
    state text NOT NULL,
    action text NOT NULL,
    decisions bigint
);
CREATE TABLE public.learners (
    id integer NOT NULL,
    name text NOT NULL,
    settings text NOT NULL,
    salt text NOT NULL,
    last_event bigint NOT NULL,
    last_stamp double precision NOT NULL,
    duplicates bigint NOT NULL,
    generation bigint NOT NULL,
    uid text DEFAULT ''::text NOT NULL,
    reports bigint DEFAULT '0'::bigint NOT NULL
);
CREATE SEQUENCE public.learners_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.learners_id_seq OWNED BY public.learners.id;
CREATE TABLE public.moves (
    learner integer NOT NULL,
    state text NOT NULL,
    action text NOT NULL,
    successor text NOT NULL,
    often bigint NOT NULL
);
CREATE TABLE public.retired (
    learner integer NOT NULL,
    content text NOT NULL
);
CREATE TABLE public.snapshots (
    learner integer NOT NULL,
    part text NOT NULL,
    content bytea NOT NULL
);
CREATE TABLE public.states (
    learner integer NOT NULL,
    state text NOT NULL,
    action text,
    probability double precision,
    since bigint,
    until bigint,
    offered text
);
CREATE TABLE public.totals (
    learner integer NOT NULL,
    period bigint NOT NULL,
    state text NOT NULL,
    value double precision NOT NULL,
    first double precision NOT NULL,
    stamp double precision NOT NULL,
    earlier text NOT NULL
);
CREATE TABLE public.unvacuumed (
    id text NOT NULL,
    cause text NOT NULL
);
ALTER TABLE ONLY public.learners ALTER COLUMN id SET DEFAULT nextval('public.learners_id_seq'::regclass);
COPY public.action_sets (learner, id, digest, content) FROM stdin;
1	1	c51ef879819a93df5ee3e558420a93b1	["coupon","reminder"]
1	64	a6817f4e67cd82d34b939e96de1d4d0d	[{"id":"coupon","features":{"price":9.5}},"reminder"]
2	1	81875b59ddb8a818d3c16e6bf9be1bfc	["short","long"]
3	1	81875b59ddb8a818d3c16e6bf9be1bfc	["short","long"]
4	1	716ff9bd6a3d8fe9b6de077bf25521d0	[{"id":"paid","features":{},"cost":0.25},"news","sport"]
5	1	a074e4166d59eedbbb0c811df5fafcaf	["radio","podcast"]
\.
COPY public.belated_version (version_num) FROM stdin;
2
\.
COPY public.events (learner, number, kind, stamp, clock, at, decision, key, revision, request, value, early, journey, subject, action, probability, held_out, holdout, earlier, action_set, size, deferred, ranking, item, state) FROM stdin;
1	1	decision	1800000000	1800000000	1800000000	d0		0	{"context":{"country":"Österreich","visits":0,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	99	\N	\N	\N	\N
1	2	reward	1800003600	1800003600	1800003600	d0	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	3	decision	1800003600	1800003600	1800003600	d1		0	{"context":{"country":"Österreich","visits":1,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	101	\N	\N	\N	\N
1	4	decision	1800007200	1800007200	1800007200	d2		0	{"context":{"country":"Österreich","visits":2,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	99	\N	\N	\N	\N
1	5	reward	1800010800	1800010800	1800010800	d2	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	6	decision	1800010800	1800010800	1800010800	d3		0	{"context":{"country":"Österreich","visits":3,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	101	\N	\N	\N	\N
1	7	decision	1800014400	1800014400	1800014400	d4		0	{"context":{"country":"Österreich","visits":4,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	99	\N	\N	\N	\N
1	8	reward	1800018000	1800018000	1800018000	d4	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	9	decision	1800018000	1800018000	1800018000	d5		0	{"context":{"country":"Österreich","visits":5,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	101	\N	\N	\N	\N
1	10	decision	1800021600	1800021600	1800021600	d6		0	{"context":{"country":"Österreich","visits":6,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	99	\N	\N	\N	\N
1	11	reward	1800025200	1800025200	1800025200	d6	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	12	decision	1800025200	1800025200	1800025200	d7		0	{"context":{"country":"Österreich","visits":7,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	101	\N	\N	\N	\N
1	13	decision	1800028800	1800028800	1800028800	d8		0	{"context":{"country":"Österreich","visits":8,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	99	\N	\N	\N	\N
1	14	reward	1800032400	1800032400	1800032400	d8	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	15	decision	1800032400	1800032400	1800032400	d9		0	{"context":{"country":"Österreich","visits":9,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	101	\N	\N	\N	\N
1	16	decision	1800036000	1800036000	1800036000	d10		0	{"context":{"country":"Österreich","visits":10,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N	\N
1	17	reward	1800039600	1800039600	1800039600	d10	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	18	decision	1800039600	1800039600	1800039600	d11		0	{"context":{"country":"Österreich","visits":11,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N	\N
1	19	decision	1800043200	1800043200	1800043200	d12		0	{"context":{"country":"Österreich","visits":12,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N	\N
1	20	reward	1800046800	1800046800	1800046800	d12	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	21	decision	1800046800	1800046800	1800046800	d13		0	{"context":{"country":"Österreich","visits":13,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N	\N
1	22	decision	1800050400	1800050400	1800050400	d14		0	{"context":{"country":"Österreich","visits":14,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N	\N
1	23	reward	1800054000	1800054000	1800054000	d14	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	24	decision	1800054000	1800054000	1800054000	d15		0	{"context":{"country":"Österreich","visits":15,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N	\N
1	25	decision	1800057600	1800057600	1800057600	d16		0	{"context":{"country":"Österreich","visits":16,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N	\N
1	26	reward	1800061200	1800061200	1800061200	d16	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	27	decision	1800061200	1800061200	1800061200	d17		0	{"context":{"country":"Österreich","visits":17,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N	\N
1	28	decision	1800064800	1800064800	1800064800	d18		0	{"context":{"country":"Österreich","visits":18,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N	\N
1	29	reward	1800068400	1800068400	1800068400	d18	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	30	decision	1800068400	1800068400	1800068400	d19		0	{"context":{"country":"Österreich","visits":19,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N	\N
1	31	decision	1800072000	1800072000	1800072000	d20		0	{"context":{"country":"Österreich","visits":20,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N	\N
1	32	reward	1800075600	1800075600	1800075600	d20	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	33	decision	1800075600	1800075600	1800075600	d21		0	{"context":{"country":"Österreich","visits":21,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N	\N
1	34	decision	1800079200	1800079200	1800079200	d22		0	{"context":{"country":"Österreich","visits":22,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N	\N
1	35	reward	1800082800	1800082800	1800082800	d22	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	36	decision	1800082800	1800082800	1800082800	d23		0	{"context":{"country":"Österreich","visits":23,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N	\N
1	37	decision	1800086400	1800086400	1800086400	d24		0	{"context":{"country":"Österreich","visits":24,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N	\N
1	38	reward	1800090000	1800090000	1800090000	d24	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	39	decision	1800090000	1800090000	1800090000	d25		0	{"context":{"country":"Österreich","visits":25,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N	\N
1	40	decision	1800093600	1800093600	1800093600	d26		0	{"context":{"country":"Österreich","visits":26,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N	\N
1	41	reward	1800097200	1800097200	1800097200	d26	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	42	decision	1800097200	1800097200	1800097200	d27		0	{"context":{"country":"Österreich","visits":27,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N	\N
1	43	decision	1800100800	1800100800	1800100800	d28		0	{"context":{"country":"Österreich","visits":28,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N	\N
1	44	reward	1800104400	1800104400	1800104400	d28	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	45	decision	1800104400	1800104400	1800104400	d29		0	{"context":{"country":"Österreich","visits":29,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N	\N
1	46	decision	1800108000	1800108000	1800108000	d30		0	{"context":{"country":"Österreich","visits":30,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N	\N
1	47	reward	1800111600	1800111600	1800111600	d30	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	48	decision	1800111600	1800111600	1800111600	d31		0	{"context":{"country":"Österreich","visits":31,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N	\N
1	49	decision	1800115200	1800115200	1800115200	d32		0	{"context":{"country":"Österreich","visits":32,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N	\N
1	50	reward	1800118800	1800118800	1800118800	d32	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	51	decision	1800118800	1800118800	1800118800	d33		0	{"context":{"country":"Österreich","visits":33,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N	\N
1	52	decision	1800122400	1800122400	1800122400	d34		0	{"context":{"country":"Österreich","visits":34,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N	\N
1	53	reward	1800126000	1800126000	1800126000	d34	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	54	decision	1800126000	1800126000	1800126000	d35		0	{"context":{"country":"Österreich","visits":35,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N	\N
1	55	decision	1800129600	1800129600	1800129600	d36		0	{"context":{"country":"Österreich","visits":36,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N	\N
1	56	reward	1800133200	1800133200	1800133200	d36	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	57	decision	1800133200	1800133200	1800133200	d37		0	{"context":{"country":"Österreich","visits":37,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N	\N
1	58	decision	1800136800	1800136800	1800136800	d38		0	{"context":{"country":"Österreich","visits":38,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N	\N
1	59	reward	1800140400	1800140400	1800140400	d38	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	60	decision	1800140400	1800140400	1800140400	d39		0	{"context":{"country":"Österreich","visits":39,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N	\N
1	61	reward	1800144000	1800144000	1800144000	d38	order	1	{"value":7.5,"key":"order","replace":true}	7.5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	62	reward	1800144000	1800144000	1800144000	d1		0	{"value":100.0}	100	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	63	reward	1800144000	1800144000	1800144000	awaited		0	{"value":2.0}	2	t	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	64	decision	1800144000	1800144000	1800144000	open		0	{"subject":"kept","default":"reminder"}	\N	\N	\N	kept	coupon	0.8955	f	0.1	\N	64	92	\N	\N	\N	\N
2	1	decision	1800144000	1800144000	1800144000	first		0	{"journey":"j","taken":"long"}	\N	\N	j	\N	long	\N	\N	\N	\N	1	46	\N	\N	\N	\N
2	2	decision	1800144000	1800144000	1800144000	second		0	{"journey":"j","taken":"long"}	\N	\N	j	\N	long	\N	\N	\N	["long"]	1	46	\N	\N	\N	\N
2	3	reward	1800144000	1800144000	1800144000	second		0	{"value":1.0}	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
2	4	finish	1800144000	1800144000	1800144000	\N		0	{}	\N	\N	j	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
3	131	decision	1800154800	1800154800	1800154800	kept		0	{}	\N	\N	\N	\N	long	0.7474999999999999	f	0.5	\N	1	18	\N	\N	\N	\N
4	1	decision	1800154800	1800154800	1800154800	shown		0	{"subject":"reader","deferred":true,"slots":3}	\N	\N	\N	reader	paid	0.3333333333333333	f	0	\N	1	102	t	[["paid",0.3333333333333333],["news",0.5],["sport",1.0]]	\N	\N
4	2	activation	1800154800	1800154800	1800154800	shown		0	{}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
4	3	reward	1800154800	1800154800	1800154800	shown	click	0	{"value":1.0,"key":"click"}	1	\N	\N	reader	\N	\N	\N	\N	\N	\N	\N	\N	\N	paid	\N
4	4	reward	1800154800	1800154800	1800154800	\N	click	0	{"value":1.0,"key":"click"}	1	t	\N	stranger	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
4	5	decision	1800154800	1800154800	1800154800	unseen		0	{"deferred":true}	\N	\N	\N	\N	sport	0.4666666666666667	f	0	\N	1	73	t	\N	\N	\N
4	6	decision	1800154800	1800154800	1800154800	lost		0	{}	\N	\N	\N	\N	sport	0.4666666666666667	f	0	\N	1	58	\N	\N	\N	\N
4	7	withdrawal	1800154800	1800154800	1800154800	lost		0	{}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
5	1	decision	1800154800	1800154800	1800154800	96b9a056-2349-48dd-a1a2-c7a17f8f3326		0	{"subject":"listener","state":"east"}	\N	\N	\N	listener	radio	0.5	\N	\N	\N	1	56	\N	\N	\N	east
5	2	decision	1800154800	1800154800	1800154800	383e0d0f-f1ef-4b01-af85-e9ed7b8024ef		0	{"subject":"listener","state":"west"}	\N	\N	\N	listener	podcast	0.5	\N	\N	\N	1	56	\N	\N	\N	west
5	3	decision	1800241200	1800241200	1800241200	97042431-8f36-4fc3-98c4-b520a340b5a7		0	{"subject":"listener","state":"east"}	\N	\N	\N	listener	podcast	0.995	\N	\N	\N	1	56	\N	\N	\N	east
5	4	decision	1800241200	1800241200	1800241200	d1e34f28-952b-4cad-bb4c-239f2e6ae2e6		0	{"subject":"listener","state":"west"}	\N	\N	\N	listener	podcast	0.5	\N	\N	\N	1	56	\N	\N	\N	west
5	5	decision	1800327600	1800327600	1800327600	e23aab88-5401-400d-84dc-3150603533f6		0	{"subject":"listener","state":"east"}	\N	\N	\N	listener	podcast	0.5	\N	\N	\N	1	56	\N	\N	\N	east
5	6	decision	1800327600	1800327600	1800327600	573949d2-9e21-4724-a74c-6d1bd3fe39fc		0	{"subject":"listener","state":"west"}	\N	\N	\N	listener	podcast	0.5	\N	\N	\N	1	56	\N	\N	\N	west
5	7	decision	1800414000	1800414000	1800414000	0980714c-4b3f-4d90-be8e-5d63288090c3		0	{"subject":"listener","state":"east"}	\N	\N	\N	listener	podcast	0.5	\N	\N	\N	1	56	\N	\N	\N	east
5	8	decision	1800414000	1800414000	1800414000	9484bf8d-ea8a-4c8a-99b0-bf2868999f6b		0	{"subject":"listener","state":"west"}	\N	\N	\N	listener	podcast	0.5	\N	\N	\N	1	56	\N	\N	\N	west
5	9	decision	1800500400	1800500400	1800500400	held		0	{"state":"east"}	\N	\N	\N	\N	radio	0.995	\N	\N	\N	1	35	\N	\N	\N	east
\.
COPY public.exposures (learner, period, state, action, decisions) FROM stdin;
5	20831	east	radio	1
5	20831	west	podcast	1
5	20832	east	podcast	1
5	20832	west	podcast	1
5	20833	east	podcast	1
5	20833	west	podcast	1
5	20834	east	podcast	1
5	20834	west	podcast	1
5	20835	east	radio	1
\.
COPY public.learners (id, name, settings, salt, last_event, last_stamp, duplicates, generation, uid, reports) FROM stdin;
3	mail	{"window":3600.0,"horizon":null,"holdout":0.5,"half_life":null,"retention":7200.0,"explore":0.01,"period":null,"timezone":"UTC"}	5f82c2d9cfeb0fa321d7d982f8bd1045	131	1800154800	0	1	968461a9bb6b430a8c6189c4747b5f0d	30
5	ads	{"window":604800.0,"horizon":null,"holdout":0.0,"half_life":null,"retention":null,"explore":0.01,"period":86400.0,"timezone":"Europe/Vienna"}	5f82c2d9cfeb0fa321d7d982f8bd1045	9	1800500400	0	0	25ca65b15dd54673ba5f5569261eb768	9
4	pages	{"window":86400.0,"horizon":null,"holdout":0.0,"half_life":null,"retention":null,"explore":0.2,"period":null,"timezone":"UTC"}	5f82c2d9cfeb0fa321d7d982f8bd1045	7	1800154800	0	0	c87afc9c227941afb43f5d35bed45d3e	2
1	offers	{"window":86400.0,"horizon":null,"holdout":0.1,"half_life":2592000.0,"retention":null,"explore":0.01,"period":null,"timezone":"UTC"}	5f82c2d9cfeb0fa321d7d982f8bd1045	65	1800144000	1	1	48980a2ec23f42bb9c13dc349d9f30e8	23
2	course	{"window":86400.0,"horizon":2,"holdout":0.0,"half_life":null,"retention":null,"explore":0.01,"period":null,"timezone":"UTC"}	5f82c2d9cfeb0fa321d7d982f8bd1045	4	1800144000	0	0	60301eb002c945378f2e42de98074865	1
\.
COPY public.moves (learner, state, action, successor, often) FROM stdin;
5	east	radio	west	1
5	west	podcast	east	3
5	east	podcast	west	3
\.
COPY public.retired (learner, content) FROM stdin;
3	{"window":3600.0,"number":0,"now":0.0,"decisions":100,"late":0,"closed":100,"retired":100,"delays":[30,0,0,0,0,0,0,0,0,0,0,0],"traffic":{"actions":{"short":{"offered":100,"latest":100,"cost":0.0,"bins":{"1800144000":70}},"long":{"offered":100,"latest":100,"cost":0.0,"bins":{"1800144000":30}}},"step":1.0,"span":[1800144000.0,1800144000.0],"recent":{"hour":{"30002400":{"short":70,"long":30}},"day":{"1000080":{"short":70,"long":30}},"week":{"250020":{"short":70,"long":30}},"month":{"62505":{"short":70,"long":30}}},"inactive":0},"arms":{"cells":{"140":[1,1],"396":[2,1],"652":[4,1],"1045":[1,1],"1301":[2,1],"1557":[4,1],"235":[1,1],"491":[2,1],"747":[4,1],"1003":[4,1],"1080":[2,1],"1336":[4,1],"1592":[8,1],"1116":[1,1],"1372":[2,1],"1628":[4,1],"1266":[1,1],"1522":[2,1],"1778":[4,1],"153":[1,1],"409":[2,1],"665":[4,1],"921":[4,1],"179":[1,1],"435":[2,1],"691":[4,1],"947":[4,1],"232":[1,1],"488":[2,1],"744":[4,1],"1000":[4,1],"39":[1,1],"295":[2,1],"551":[4,1],"218":[1,1],"474":[2,1],"730":[4,1],"986":[4,1],"227":[1,1],"483":[2,1],"739":[4,1],"16":[1,1],"272":[2,1],"528":[4,1],"784":[4,1],"1029":[1,1],"1285":[2,1],"1541":[4,1],"1142":[1,1],"1398":[2,1],"1654":[4,1],"28":[1,1],"284":[2,1],"540":[4,1],"796":[4,1],"168":[2,1],"424":[4,1],"680":[8,1],"1140":[1,1],"1396":[2,1],"1652":[4,1],"1243":[1,1],"1499":[2,1],"1755":[4,1],"250":[1,1],"506":[2,1],"762":[4,1],"1253":[1,1],"1509":[2,1],"1765":[4,1],"228":[1,1],"484":[2,1],"740":[4,1],"996":[4,1],"38":[1,1],"294":[2,1],"550":[4,1],"806":[4,1],"1212":[1,1],"1468":[2,1],"1724":[4,1],"1128":[1,1],"1384":[2,1],"1640":[4,1],"217":[1,1],"473":[2,1],"729":[4,1],"985":[4,1],"1141":[2,1],"1397":[4,1],"1653":[8,1],"936":[4,1],"123":[1,1],"379":[2,1],"635":[4,1],"891":[4,1],"165":[3,1],"421":[6,1],"677":[12,1],"1164":[1,1],"1420":[2,1],"1676":[4,1],"40":[2,1],"296":[4,1],"552":[8,1],"808":[8,1],"58":[1,1],"314":[2,1],"570":[4,1],"826":[4,1],"1060":[1,1],"1316":[2,1],"1572":[4,1],"1047":[1,1],"1303":[2,1],"1559":[4,1],"94":[1,1],"350":[2,1],"606":[4,1],"862":[4,1],"202":[1,1],"458":[2,1],"714":[4,1],"970":[4,1],"1226":[2,1],"1482":[4,1],"1738":[8,1],"1090":[1,1],"1346":[2,1],"1602":[4,1],"201":[2,1],"457":[4,1],"713":[8,1],"969":[4,1],"242":[1,1],"498":[2,1],"754":[4,1],"1137":[1,1],"1393":[2,1],"1649":[4,1],"1122":[1,1],"1378":[2,1],"1634":[4,1],"1062":[1,1],"1318":[2,1],"1574":[4,1],"1033":[1,1],"1289":[2,1],"1545":[4,1],"203":[1,1],"459":[2,1],"715":[4,1],"23":[1,1],"279":[2,1],"535":[4,1],"791":[4,1],"1199":[1,1],"1455":[2,1],"1711":[4,1],"238":[1,1],"494":[2,1],"750":[4,1],"1262":[1,1],"1518":[2,1],"1774":[4,1],"216":[1,1],"472":[2,1],"728":[4,1],"35":[1,1],"291":[2,1],"547":[4,1],"172":[1,1],"428":[2,1],"684":[4,1],"170":[1,1],"426":[2,1],"682":[4,1],"938":[4,1],"1163":[1,1],"1419":[2,1],"1675":[4,1],"1234":[1,1],"1490":[2,1],"1746":[4,1],"1077":[1,1],"1333":[2,1],"1589":[4,1],"120":[1,1],"376":[2,1],"632":[4,1],"196":[1,1],"452":[2,1],"708":[4,1],"63":[1,1],"319":[2,1],"575":[4,1],"831":[4,1],"1202":[1,1],"1458":[2,1],"1714":[4,1],"1102":[1,1],"1358":[2,1],"1614":[4,1],"1217":[2,1],"1473":[4,1],"1729":[8,1],"159":[1,1],"415":[2,1],"671":[4,1],"927":[4,1],"169":[1,1],"425":[2,1],"681":[4,1],"191":[1,1],"447":[2,1],"703":[4,1],"1095":[1,1],"1351":[2,1],"1607":[4,1],"1076":[1,1],"1332":[2,1],"1588":[4,1],"1257":[1,1],"1513":[2,1],"1769":[4,1],"1036":[1,1],"1292":[2,1],"1548":[4,1],"1236":[1,1],"1492":[2,1],"1748":[4,1],"146":[1,1],"402":[2,1],"658":[4,1],"914":[4,1],"85":[1,1],"341":[2,1],"597":[4,1],"853":[4,1],"1086":[1,1],"1342":[2,1],"1598":[4,1],"133":[1,1],"389":[2,1],"645":[4,1],"178":[1,1],"434":[2,1],"690":[4,1],"946":[4,1],"1147":[1,1],"1403":[2,1],"1659":[4,1],"1089":[1,1],"1345":[2,1],"1601":[4,1],"200":[1,1],"456":[2,1],"712":[4,1],"1231":[1,1],"1487":[2,1],"1743":[4,1],"126":[1,1],"382":[2,1],"638":[4,1],"894":[4,1],"102":[1,1],"358":[2,1],"614":[4,1],"870":[4,1],"1048":[1,1],"1304":[2,1],"1560":[4,1],"176":[1,1],"432":[2,1],"688":[4,1],"944":[4,1],"129":[1,1],"385":[2,1],"641":[4,1],"897":[4,1],"1180":[1,1],"1436":[2,1],"1692":[4,1],"4":[1,1],"260":[2,1],"516":[4,1],"1173":[1,1],"1429":[2,1],"1685":[4,1],"157":[1,1],"413":[2,1],"669":[4,1],"925":[4,1],"1195":[1,1],"1451":[2,1],"1707":[4,1],"162":[1,1],"418":[2,1],"674":[4,1],"82":[1,1],"338":[2,1],"594":[4,1],"2188":[1,1],"2444":[2,1],"2700":[4,1],"3093":[1,1],"3349":[2,1],"3605":[4,1],"2283":[1,1],"2539":[2,1],"2795":[4,1],"3051":[4,1],"3128":[2,1],"3384":[4,1],"3640":[8,1],"3164":[1,1],"3420":[2,1],"3676":[4,1],"3314":[1,1],"3570":[2,1],"3826":[4,1],"2201":[1,1],"2457":[2,1],"2713":[4,1],"2969":[4,1],"2227":[1,1],"2483":[2,1],"2739":[4,1],"2995":[4,1],"2280":[1,1],"2536":[2,1],"2792":[4,1],"3048":[4,1],"2087":[1,1],"2343":[2,1],"2599":[4,1],"2266":[1,1],"2522":[2,1],"2778":[4,1],"3034":[4,1],"2275":[1,1],"2531":[2,1],"2787":[4,1],"2064":[1,1],"2320":[2,1],"2576":[4,1],"2832":[4,1],"3077":[1,1],"3333":[2,1],"3589":[4,1],"3190":[1,1],"3446":[2,1],"3702":[4,1],"2076":[1,1],"2332":[2,1],"2588":[4,1],"2844":[4,1],"2216":[2,1],"2472":[4,1],"2728":[8,1],"3188":[1,1],"3444":[2,1],"3700":[4,1],"3291":[1,1],"3547":[2,1],"3803":[4,1],"2298":[1,1],"2554":[2,1],"2810":[4,1],"3301":[1,1],"3557":[2,1],"3813":[4,1],"2276":[1,1],"2532":[2,1],"2788":[4,1],"3044":[4,1],"2086":[1,1],"2342":[2,1],"2598":[4,1],"2854":[4,1],"3260":[1,1],"3516":[2,1],"3772":[4,1],"3176":[1,1],"3432":[2,1],"3688":[4,1],"2265":[1,1],"2521":[2,1],"2777":[4,1],"3033":[4,1],"3189":[2,1],"3445":[4,1],"3701":[8,1],"2984":[4,1],"2171":[1,1],"2427":[2,1],"2683":[4,1],"2939":[4,1],"2213":[3,1],"2469":[6,1],"2725":[12,1],"3212":[1,1],"3468":[2,1],"3724":[4,1],"2088":[2,1],"2344":[4,1],"2600":[8,1],"2856":[8,1],"2106":[1,1],"2362":[2,1],"2618":[4,1],"2874":[4,1],"3108":[1,1],"3364":[2,1],"3620":[4,1],"3095":[1,1],"3351":[2,1],"3607":[4,1],"2142":[1,1],"2398":[2,1],"2654":[4,1],"2910":[4,1],"2250":[1,1],"2506":[2,1],"2762":[4,1],"3018":[4,1],"3274":[2,1],"3530":[4,1],"3786":[8,1],"3138":[1,1],"3394":[2,1],"3650":[4,1],"2249":[2,1],"2505":[4,1],"2761":[8,1],"3017":[4,1],"2290":[1,1],"2546":[2,1],"2802":[4,1],"3185":[1,1],"3441":[2,1],"3697":[4,1],"3170":[1,1],"3426":[2,1],"3682":[4,1],"3110":[1,1],"3366":[2,1],"3622":[4,1],"3081":[1,1],"3337":[2,1],"3593":[4,1],"2251":[1,1],"2507":[2,1],"2763":[4,1],"2071":[1,1],"2327":[2,1],"2583":[4,1],"2839":[4,1],"3247":[1,1],"3503":[2,1],"3759":[4,1],"2286":[1,1],"2542":[2,1],"2798":[4,1],"3310":[1,1],"3566":[2,1],"3822":[4,1],"2264":[1,1],"2520":[2,1],"2776":[4,1],"2083":[1,1],"2339":[2,1],"2595":[4,1],"2220":[1,1],"2476":[2,1],"2732":[4,1],"2218":[1,1],"2474":[2,1],"2730":[4,1],"2986":[4,1],"3211":[1,1],"3467":[2,1],"3723":[4,1],"3282":[1,1],"3538":[2,1],"3794":[4,1],"3125":[1,1],"3381":[2,1],"3637":[4,1],"2168":[1,1],"2424":[2,1],"2680":[4,1],"2244":[1,1],"2500":[2,1],"2756":[4,1],"2111":[1,1],"2367":[2,1],"2623":[4,1],"2879":[4,1],"3250":[1,1],"3506":[2,1],"3762":[4,1],"3150":[1,1],"3406":[2,1],"3662":[4,1],"3265":[2,1],"3521":[4,1],"3777":[8,1],"2207":[1,1],"2463":[2,1],"2719":[4,1],"2975":[4,1],"2217":[1,1],"2473":[2,1],"2729":[4,1],"2239":[1,1],"2495":[2,1],"2751":[4,1],"3143":[1,1],"3399":[2,1],"3655":[4,1],"3124":[1,1],"3380":[2,1],"3636":[4,1],"3305":[1,1],"3561":[2,1],"3817":[4,1],"3084":[1,1],"3340":[2,1],"3596":[4,1],"3284":[1,1],"3540":[2,1],"3796":[4,1],"2194":[1,1],"2450":[2,1],"2706":[4,1],"2962":[4,1],"2133":[1,1],"2389":[2,1],"2645":[4,1],"2901":[4,1],"3134":[1,1],"3390":[2,1],"3646":[4,1],"2181":[1,1],"2437":[2,1],"2693":[4,1],"2226":[1,1],"2482":[2,1],"2738":[4,1],"2994":[4,1],"3195":[1,1],"3451":[2,1],"3707":[4,1],"3137":[1,1],"3393":[2,1],"3649":[4,1],"2248":[1,1],"2504":[2,1],"2760":[4,1],"3279":[1,1],"3535":[2,1],"3791":[4,1],"2174":[1,1],"2430":[2,1],"2686":[4,1],"2942":[4,1],"2150":[1,1],"2406":[2,1],"2662":[4,1],"2918":[4,1],"3096":[1,1],"3352":[2,1],"3608":[4,1],"2224":[1,1],"2480":[2,1],"2736":[4,1],"2992":[4,1],"2177":[1,1],"2433":[2,1],"2689":[4,1],"2945":[4,1],"3228":[1,1],"3484":[2,1],"3740":[4,1],"2052":[1,1],"2308":[2,1],"2564":[4,1],"3221":[1,1],"3477":[2,1],"3733":[4,1],"2205":[1,1],"2461":[2,1],"2717":[4,1],"2973":[4,1],"3243":[1,1],"3499":[2,1],"3755":[4,1],"2210":[1,1],"2466":[2,1],"2722":[4,1],"2130":[1,1],"2386":[2,1],"2642":[4,1]},"steps":1},"outlived":[[100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0],[30.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],"recent":[[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0],[30.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]]]}
\.
COPY public.snapshots (learner, part, content) FROM stdin;
3	tallies-1	\\x7801ed5acb6e1c3912fc973e0b0bbe59e55f117cd0c8edb1b0b23490e4310686ff7d82c1646768612cb631b745c1b0d1dd954c66e42332c9f28fd3f787a74fcfdf4f1f720be15fe1e6f4f4edeb6fe797d3879823be8c27710b21d6827fc7f34fe7fb87d787e7a7573c081079bc7b3b9f3ee0c1fde3f3ebf9d3f8155f5ece6f0f2f976f9fce8f777f61c16d0e37bffcf3f1e6f4f672f7f9f3c3fde9c38fd3ddfddbdce0c7e9f5cbf3cbdbf8edf9f3e7b329b44d5ff13b8dbc7f1e1f69dc6f0fc3ae1fa75842cb2dd5d3871e7efe8491cf4fbfff132db07beaec61c7ae3f87ced7b7f31ff89cb6e195d73fee9e808fae2a25d055ea37007c39df9f9f88e5cbf33738f8c729432e41787c36a01dbaa6b139600f4ad48d12f367ec8d18dcfd4594581fe6c35f2f472820d086acacfe7e3eff7bfc942ab6ff2f9bf379fc8fc55f9f9fdebe8cdfe0dd00fffecaf2e99f87a711c73f4772c0e4bb97af8cccfdf9f171856838ec26c23579878db7899f5b4df85cf83986822d4c28e600634c2ad6da2f6229bb54d95da81797812bf26541a4d796aa9cc7eeb663ddc7f6dbdc3ec6f164da18731f4fa691b1a5cdd7a42662358958ef2256870153591969b400b761fddc7e4fc37a33a50f199327427310119abc204c796c6cf2dbd877caf7525c27f2e1f225bbfeb40f1ba67cad6e438a438fe9ec438fe9ccae661f096636a7343cbe6c187897fcd8cb70b9b392b8b48a47fba62627b713d5e6868293dcd2188bc38f7977fcb155d7c64da67d899b18e6e2783a9371d9ea7a4a72356d54dd254bb8782ac5ce03ded48a9d874da62a158f7f2cfb006562bd7a06a0aaf0602aabc175f5a6aa249562955c8a5d922909d82260bb80dd056cf658a7dd635d69d104b1d1a205288ac74b734fc52eae8a88d90551cc62476c62488a92395d3287d19f3bee0cbeed1e197cf360dea5d21bbd334b78d7da4e1e80cce29aab1b8bcb004a71217c303c930a0a0bb34d86ea34d5b6060a8757069faeb0b6ee8541a4734512975726c834750bc34ff3737597e528a1e89ea65b72ed3134cf1af4444f9b585962e6b340ba58994a423414b57a8132f6532833f6e62689fd26d99882a741a1e153bed3708b9c181e132db78dcb2679dd998246be61574c453035ee383527690a457a428f23d89604cdc125a189222cd1852422b8de639a77cf4604db5521b31d39964801b4ec5c81e0a8181975799d94ba82933d3d5133c20f955d70e175a9c2a02d6f0b87b848923caf92e75df33c928c2c2d0ac9c80cecd11936093f14e1872efc109362ad8ab50bd6247db5480fe8d203a4a727e9e9553a1e78e612a6c2a5d3eca6ed839937b11549bc2679b71399852136f71e3846c2d0babb38264678f98ca9ba7cc6545d419d5c31c789cc089b5865844d8cb4612547d630206ce92643da3020a48d29d3491b53464ccf627915c3b7ec118d5aba516b376af1c628151eb394786c52e37152b8c12be47033bd93c4adae99b486230e8f1ad6ee86ed1c236c318bd7e4c744bfe437978f4c109361822cdf8c589a9ec019670a01c5586db6b620dd23d0ff4b8c0130b1caa1cab425728d8955928d8975619b18d87f4c2c71b65cdacae08ba54dc58a8a751563664d65853199ba1a433255ed1211b6cb299ea55b5669961b7be5f21027393336932897b1644a13139eca42534d582a920ccd52568a59ca42314bb54ea276a6a29da94967c2dc3eeaf162a167436cec035373e2906bbb576f1c9d038ba1482c045355b6910106b673505b6263f994caa40c032294b1910c4d5e4a452b450b65d3661818df852878af8f953dddd44a5216c9c92629b9eb9c2f33739691b9c9c4bc491a449c552f386361369a371ab3719ae1934ea27153a492cdcdd0c8ba5f6ea5194b914e6f523d458aa749edec2cf6a5568bb768f1762d5ee93e459a4f93dec3205a401944032141c4a9c7e7af54e8d72995ba9e9f022783a58b93c114c35d8ab70a8ce1de5152e5a96b6923aa0931073977e539349bb639349bd81c9a279762d2f390a060470c9705327ce639439aa195e967623a45a6394b4db13487a9652863342dc0fcea3350d2135f2a44bad610e95a2348e1104f3638c40b14d38a4f837996862908ac50b32db3426d9fcae9c5c4f4289ef4289ef4289e83cc6740308265aa2b696141e0a6cb02f135cedaee6bb48201c1c436e9d93948fb47f71f793055831bdc89e8d5ee905c64d4cdfddda82b2c90b2d040d2d68473ad0f9f698e5a8667ce5a66e81cb6562249c6c302a72158306c9b6bf29cc4562249a7cd9b5cafa4c476b13ccac9da2cd8a2689b173a4b1b29c1bcb369be25855d157617fa43ba086cde7aad986a2b4b555a196e137c4d9e9cb6cc914354ee7288ca38635fd205893812d6ac5636c62147b38ac747f341675298470393c2be4469a788827308a230e695192c78d7adc6d0359e98af0b0727dba7b11a2ddabb5663a27be7c9361596f33cdae24286561ba02427fcac277cdc8589098161b05d6137ecb15d71a7ec666f6cc58601a722371b57b5f8b2cc26719b824d983ba3fd5fd6e0d26eec63863696a3795107bdac831e68d907bda41746492f8c103981b04bc626bd9dc167652e42581608849c08c10cad72718613e350b02a508e5739cbf92a373960a5246d66dec02e5ff7e62982ca12a449e82555a11710b1f06d7c372fcac0989b8c0ac87f252b3952653d53659c1a3458ee2a045b360d1ce3ade832cfddcb55ecae960789cdd1b2bc328c962e9d871e130b5a0cf0fc2543c0907e14404316f24d327ae2be4338bacbe889a625095b653846d3f2491ead5660575e0c1b9e4d60831d468a2d3cda4cba3693a0a303b242f0bc6ba854b038800a9677a41ba11778fd00b5d74fea9296a09781d45239f106c0e2539a7b1414e01ecd49c7aa2a73152edabc9830d63829e6ccd09b771a436f618cbc4c5c78483586675ebcaea420d52c27926a166c52cdd22610521608b8ac700869e355c982cd9a33d85ae8592f62332e5f2f61cc78e774894f6eca07b31718d22a77fce82cc3a3c6898979bd6033af171e9ee60dcf2ec779c47428586be4e21454ee499e407022c6dc59aadf8d9d72478d74f37c030949378a0c897907ad5f60739a332762a4bd6c9a2be9c97cb0093de5c076b6b4c94d69ae72558a14f392c955c5f4c63e45e6db7208e3b390ca052686582721b4c39107b646cfb42853870d1a1d0c6be0a25c00c155ea0339d8a2e4b43d0bbfa5f68edfc8a3cb6a3968a2349d5dd2feae981846f39b9e89302d8ca4b818ea19024385dff432138d45c8a1ca4114e3d70067dae685a26d3a6f142da67aa588acf460e1c5877b27356117bc66d0284831e1b5a81713867a11dbb5b906b91543af1f62664e937b319c52d41c4958b8d7c90eee957da2ccee80e07e0304a9ac5d3224eb2b97acef5cb2be74498186ae7ca3a196a3957d61f99a4cb1024c7396af656ac4b1cdcb0cd3dcc837d3d6a5ccd22e3772595f46657d1995dfbd8c4ad2cda05a42d2b59be1d52c365d781860b3a04980c76a93613ca7c8bc241e88f19678bc537f1d2fd86f4ecfdfde1ef1f618ffa1e0f6162f6ff192fd1ffffbf106ff01018aaef8fb116fa7d78bfbdbdbdb2b568e5db0e1b52bb0e4ea35c72ed77af9f0d8e1b12b3c001638aaf25ade3c3c7678ec9a1a3b38f90a6f1dd3c5c1c957cf894717bbb6c20e8f1d1ebbae8b1f5decda8c393c7678ec0a0f1c7dffe8fb57dee11d0c73457d1d278b83610e863918e67ff7c0ff57bd7cfcf9376bc23147
\.
COPY public.states (learner, state, action, probability, since, until, offered) FROM stdin;
5	west	podcast	0.5	20831	20835	{"radio":0.0,"podcast":0.0}
5	east	radio	0.995	20835	20840	{"radio":0.0,"podcast":0.0}
\.
COPY public.totals (learner, period, state, value, first, stamp, earlier) FROM stdin;
5	20830	east	100	100	1800154800	[]
5	20830	west	100	100	1800154800	[]
5	20831	east	101	101	1800241200	[]
5	20831	west	101	101	1800241200	[]
5	20832	east	102	102	1800327600	[]
5	20832	west	102	102	1800327600	[]
5	20833	west	103	103	1800414000	[]
5	20833	east	90	103	1800500400	[103.0]
\.
COPY public.unvacuumed (id, cause) FROM stdin;
\.
SELECT pg_catalog.setval('public.learners_id_seq', 5, true);
ALTER TABLE ONLY public.action_sets
    ADD CONSTRAINT action_sets_pkey PRIMARY KEY (learner, id);
ALTER TABLE ONLY public.belated_version
    ADD CONSTRAINT belated_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (learner, number);
ALTER TABLE ONLY public.exposures
    ADD CONSTRAINT exposures_pkey PRIMARY KEY (learner, period, state, action);
ALTER TABLE ONLY public.learners
    ADD CONSTRAINT learners_name_key UNIQUE (name);
ALTER TABLE ONLY public.learners
    ADD CONSTRAINT learners_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.moves
    ADD CONSTRAINT moves_pkey PRIMARY KEY (learner, state, action, successor);
ALTER TABLE ONLY public.retired
    ADD CONSTRAINT retired_pkey PRIMARY KEY (learner);
ALTER TABLE ONLY public.snapshots
    ADD CONSTRAINT snapshots_pkey PRIMARY KEY (learner, part);
ALTER TABLE ONLY public.states
    ADD CONSTRAINT states_pkey PRIMARY KEY (learner, state);
ALTER TABLE ONLY public.totals
    ADD CONSTRAINT totals_pkey PRIMARY KEY (learner, period, state);
ALTER TABLE ONLY public.unvacuumed
    ADD CONSTRAINT unvacuumed_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX action_sets_by_digest ON public.action_sets USING btree (learner, digest);
CREATE INDEX decisions_by_action_set ON public.events USING btree (learner, action_set) WHERE (action_set IS NOT NULL);
CREATE INDEX decisions_by_time ON public.events USING btree (learner, at, number) WHERE (action IS NOT NULL);
CREATE INDEX early_rewards ON public.events USING btree (learner, stamp) WHERE (early IS NOT NULL);
CREATE UNIQUE INDEX events_by_decision ON public.events USING btree (learner, decision, kind, key, revision);
CREATE INDEX events_by_journey ON public.events USING btree (learner, journey) WHERE (journey IS NOT NULL);
CREATE INDEX events_by_subject ON public.events USING btree (learner, subject, key, at, number) WHERE (subject IS NOT NULL);
CREATE INDEX unmatched_rewards ON public.events USING btree (learner, subject, at) WHERE ((subject IS NOT NULL) AND (decision IS NULL));
