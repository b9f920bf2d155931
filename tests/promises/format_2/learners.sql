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
    item text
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
CREATE TABLE public.retired (
    learner integer NOT NULL,
    content text NOT NULL
);
CREATE TABLE public.snapshots (
    learner integer NOT NULL,
    part text NOT NULL,
    content bytea NOT NULL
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
\.
COPY public.belated_version (version_num) FROM stdin;
2
\.
COPY public.events (learner, number, kind, stamp, clock, at, decision, key, revision, request, value, early, journey, subject, action, probability, held_out, holdout, earlier, action_set, size, deferred, ranking, item) FROM stdin;
1	1	decision	1800000000	1800000000	1800000000	d0		0	{"context":{"country":"Österreich","visits":0,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	99	\N	\N	\N
1	2	reward	1800003600	1800003600	1800003600	d0	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	3	decision	1800003600	1800003600	1800003600	d1		0	{"context":{"country":"Österreich","visits":1,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	101	\N	\N	\N
1	4	decision	1800007200	1800007200	1800007200	d2		0	{"context":{"country":"Österreich","visits":2,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	99	\N	\N	\N
1	5	reward	1800010800	1800010800	1800010800	d2	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	6	decision	1800010800	1800010800	1800010800	d3		0	{"context":{"country":"Österreich","visits":3,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	101	\N	\N	\N
1	7	decision	1800014400	1800014400	1800014400	d4		0	{"context":{"country":"Österreich","visits":4,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	99	\N	\N	\N
1	8	reward	1800018000	1800018000	1800018000	d4	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	9	decision	1800018000	1800018000	1800018000	d5		0	{"context":{"country":"Österreich","visits":5,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	101	\N	\N	\N
1	10	decision	1800021600	1800021600	1800021600	d6		0	{"context":{"country":"Österreich","visits":6,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	99	\N	\N	\N
1	11	reward	1800025200	1800025200	1800025200	d6	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	12	decision	1800025200	1800025200	1800025200	d7		0	{"context":{"country":"Österreich","visits":7,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	101	\N	\N	\N
1	13	decision	1800028800	1800028800	1800028800	d8		0	{"context":{"country":"Österreich","visits":8,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	99	\N	\N	\N
1	14	reward	1800032400	1800032400	1800032400	d8	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	15	decision	1800032400	1800032400	1800032400	d9		0	{"context":{"country":"Österreich","visits":9,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	101	\N	\N	\N
1	16	decision	1800036000	1800036000	1800036000	d10		0	{"context":{"country":"Österreich","visits":10,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	17	reward	1800039600	1800039600	1800039600	d10	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	18	decision	1800039600	1800039600	1800039600	d11		0	{"context":{"country":"Österreich","visits":11,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	19	decision	1800043200	1800043200	1800043200	d12		0	{"context":{"country":"Österreich","visits":12,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	20	reward	1800046800	1800046800	1800046800	d12	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	21	decision	1800046800	1800046800	1800046800	d13		0	{"context":{"country":"Österreich","visits":13,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	22	decision	1800050400	1800050400	1800050400	d14		0	{"context":{"country":"Österreich","visits":14,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	23	reward	1800054000	1800054000	1800054000	d14	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	24	decision	1800054000	1800054000	1800054000	d15		0	{"context":{"country":"Österreich","visits":15,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	25	decision	1800057600	1800057600	1800057600	d16		0	{"context":{"country":"Österreich","visits":16,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	26	reward	1800061200	1800061200	1800061200	d16	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	27	decision	1800061200	1800061200	1800061200	d17		0	{"context":{"country":"Österreich","visits":17,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	28	decision	1800064800	1800064800	1800064800	d18		0	{"context":{"country":"Österreich","visits":18,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	29	reward	1800068400	1800068400	1800068400	d18	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	30	decision	1800068400	1800068400	1800068400	d19		0	{"context":{"country":"Österreich","visits":19,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	31	decision	1800072000	1800072000	1800072000	d20		0	{"context":{"country":"Österreich","visits":20,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	32	reward	1800075600	1800075600	1800075600	d20	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	33	decision	1800075600	1800075600	1800075600	d21		0	{"context":{"country":"Österreich","visits":21,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	34	decision	1800079200	1800079200	1800079200	d22		0	{"context":{"country":"Österreich","visits":22,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	35	reward	1800082800	1800082800	1800082800	d22	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	36	decision	1800082800	1800082800	1800082800	d23		0	{"context":{"country":"Österreich","visits":23,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	37	decision	1800086400	1800086400	1800086400	d24		0	{"context":{"country":"Österreich","visits":24,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	38	reward	1800090000	1800090000	1800090000	d24	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	39	decision	1800090000	1800090000	1800090000	d25		0	{"context":{"country":"Österreich","visits":25,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	40	decision	1800093600	1800093600	1800093600	d26		0	{"context":{"country":"Österreich","visits":26,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	41	reward	1800097200	1800097200	1800097200	d26	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	42	decision	1800097200	1800097200	1800097200	d27		0	{"context":{"country":"Österreich","visits":27,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	43	decision	1800100800	1800100800	1800100800	d28		0	{"context":{"country":"Österreich","visits":28,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	44	reward	1800104400	1800104400	1800104400	d28	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	45	decision	1800104400	1800104400	1800104400	d29		0	{"context":{"country":"Österreich","visits":29,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	46	decision	1800108000	1800108000	1800108000	d30		0	{"context":{"country":"Österreich","visits":30,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	47	reward	1800111600	1800111600	1800111600	d30	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	48	decision	1800111600	1800111600	1800111600	d31		0	{"context":{"country":"Österreich","visits":31,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	49	decision	1800115200	1800115200	1800115200	d32		0	{"context":{"country":"Österreich","visits":32,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	50	reward	1800118800	1800118800	1800118800	d32	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	51	decision	1800118800	1800118800	1800118800	d33		0	{"context":{"country":"Österreich","visits":33,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	52	decision	1800122400	1800122400	1800122400	d34		0	{"context":{"country":"Österreich","visits":34,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	53	reward	1800126000	1800126000	1800126000	d34	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	54	decision	1800126000	1800126000	1800126000	d35		0	{"context":{"country":"Österreich","visits":35,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	55	decision	1800129600	1800129600	1800129600	d36		0	{"context":{"country":"Österreich","visits":36,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	56	reward	1800133200	1800133200	1800133200	d36	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	57	decision	1800133200	1800133200	1800133200	d37		0	{"context":{"country":"Österreich","visits":37,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	58	decision	1800136800	1800136800	1800136800	d38		0	{"context":{"country":"Österreich","visits":38,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	59	reward	1800140400	1800140400	1800140400	d38	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	60	decision	1800140400	1800140400	1800140400	d39		0	{"context":{"country":"Österreich","visits":39,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	61	reward	1800144000	1800144000	1800144000	d38	order	1	{"value":7.5,"key":"order","replace":true}	7.5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	62	reward	1800144000	1800144000	1800144000	d1		0	{"value":100.0}	100	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	63	reward	1800144000	1800144000	1800144000	awaited		0	{"value":2.0}	2	t	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	64	decision	1800144000	1800144000	1800144000	open		0	{"subject":"kept","default":"reminder"}	\N	\N	\N	kept	coupon	0.8955	f	0.1	\N	64	92	\N	\N	\N
2	1	decision	1800144000	1800144000	1800144000	first		0	{"journey":"j","taken":"long"}	\N	\N	j	\N	long	\N	\N	\N	\N	1	46	\N	\N	\N
2	2	decision	1800144000	1800144000	1800144000	second		0	{"journey":"j","taken":"long"}	\N	\N	j	\N	long	\N	\N	\N	["long"]	1	46	\N	\N	\N
2	3	reward	1800144000	1800144000	1800144000	second		0	{"value":1.0}	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
2	4	finish	1800144000	1800144000	1800144000	\N		0	{}	\N	\N	j	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
3	134	decision	1800154800	1800154800	1800154800	kept		0	{}	\N	\N	\N	\N	long	0.7475	f	0.5	\N	1	18	\N	\N	\N
4	1	decision	1800154800	1800154800	1800154800	shown		0	{"subject":"reader","deferred":true,"slots":3}	\N	\N	\N	reader	paid	0.3333333333333333	f	0	\N	1	102	t	[["paid",0.3333333333333333],["news",0.5],["sport",1.0]]	\N
4	2	activation	1800154800	1800154800	1800154800	shown		0	{}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
4	3	reward	1800154800	1800154800	1800154800	shown	click	0	{"value":1.0,"key":"click"}	1	\N	\N	reader	\N	\N	\N	\N	\N	\N	\N	\N	\N	paid
4	4	reward	1800154800	1800154800	1800154800	\N	click	0	{"value":1.0,"key":"click"}	1	t	\N	stranger	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
4	5	decision	1800154800	1800154800	1800154800	unseen		0	{"deferred":true}	\N	\N	\N	\N	sport	0.4666666666666667	f	0	\N	1	73	t	\N	\N
4	6	decision	1800154800	1800154800	1800154800	lost		0	{}	\N	\N	\N	\N	sport	0.4666666666666667	f	0	\N	1	58	\N	\N	\N
4	7	withdrawal	1800154800	1800154800	1800154800	lost		0	{}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
\.
COPY public.learners (id, name, settings, salt, last_event, last_stamp, duplicates, generation, uid, reports) FROM stdin;
4	pages	{"window":86400.0,"horizon":null,"holdout":0.0,"half_life":null,"retention":null,"explore":0.2}	5f82c2d9cfeb0fa321d7d982f8bd1045	7	1800154800	0	0	cac007b87cda4f2a89248b1b3f936480	2
1	offers	{"window":86400.0,"horizon":null,"holdout":0.1,"half_life":2592000.0,"retention":null,"explore":0.01}	5f82c2d9cfeb0fa321d7d982f8bd1045	65	1800144000	1	1	2ccfb109ec2540d3b53715dd4b74ed3e	23
2	course	{"window":86400.0,"horizon":2,"holdout":0.0,"half_life":null,"retention":null,"explore":0.01}	5f82c2d9cfeb0fa321d7d982f8bd1045	4	1800144000	0	0	4ca8f0b4d59b438cae8f95c1d5cd51a4	1
3	mail	{"window":3600.0,"horizon":null,"holdout":0.5,"half_life":null,"retention":7200.0,"explore":0.01}	5f82c2d9cfeb0fa321d7d982f8bd1045	134	1800154800	0	1	8dca5abd118748ad9dd904459974dbf8	33
\.
COPY public.retired (learner, content) FROM stdin;
3	{"window":3600.0,"number":0,"now":0.0,"decisions":100,"late":0,"closed":100,"retired":100,"delays":[33,0,0,0,0,0,0,0,0,0,0,0],"traffic":{"actions":{"short":{"offered":100,"latest":100,"cost":0.0,"bins":{"1800144000":67}},"long":{"offered":100,"latest":100,"cost":0.0,"bins":{"1800144000":33}}},"step":1.0,"span":[1800144000.0,1800144000.0],"recent":{"hour":{"30002400":{"short":67,"long":33}},"day":{"1000080":{"short":67,"long":33}},"week":{"250020":{"short":67,"long":33}},"month":{"62505":{"short":67,"long":33}}},"inactive":0},"arms":{"cells":{"1276":[2,1],"1532":[4,1],"1788":[8,1],"10":[1,1],"266":[2,1],"522":[4,1],"151":[1,1],"407":[2,1],"663":[4,1],"919":[4,1],"11":[2,1],"267":[4,1],"523":[8,1],"779":[4,1],"1039":[1,1],"1295":[2,1],"1551":[4,1],"185":[1,1],"441":[2,1],"697":[4,1],"953":[4,1],"93":[1,1],"349":[2,1],"605":[4,1],"861":[4,1],"136":[2,1],"392":[4,1],"648":[8,1],"904":[4,1],"95":[1,1],"351":[2,1],"607":[4,1],"863":[4,1],"1099":[1,1],"1355":[2,1],"1611":[4,1],"33":[1,1],"289":[2,1],"545":[4,1],"801":[4,1],"1127":[1,1],"1383":[2,1],"1639":[4,1],"1141":[2,1],"1397":[4,1],"1653":[8,1],"24":[2,1],"280":[4,1],"536":[8,1],"792":[8,1],"137":[1,1],"393":[2,1],"649":[4,1],"905":[4,1],"1239":[1,1],"1495":[2,1],"1751":[4,1],"203":[1,1],"459":[2,1],"715":[4,1],"1098":[1,1],"1354":[2,1],"1610":[4,1],"1162":[2,1],"1418":[4,1],"1674":[8,1],"1156":[1,1],"1412":[2,1],"1668":[4,1],"5":[1,1],"261":[2,1],"517":[4,1],"773":[4,1],"1195":[1,1],"1451":[2,1],"1707":[4,1],"1082":[1,1],"1338":[2,1],"1594":[4,1],"216":[1,1],"472":[2,1],"728":[4,1],"984":[4,1],"1225":[1,1],"1481":[2,1],"1737":[4,1],"13":[1,1],"269":[2,1],"525":[4,1],"781":[4,1],"1213":[1,1],"1469":[2,1],"1725":[4,1],"1185":[1,1],"1441":[2,1],"1697":[4,1],"101":[1,1],"357":[2,1],"613":[4,1],"1186":[1,1],"1442":[2,1],"1698":[4,1],"1261":[1,1],"1517":[2,1],"1773":[4,1],"1203":[1,1],"1459":[2,1],"1715":[4,1],"1150":[1,1],"1406":[2,1],"1662":[4,1],"1151":[1,1],"1407":[2,1],"1663":[4,1],"1042":[1,1],"1298":[2,1],"1554":[4,1],"55":[1,1],"311":[2,1],"567":[4,1],"1139":[1,1],"1395":[2,1],"1651":[4,1],"1270":[1,1],"1526":[2,1],"1782":[4,1],"84":[1,1],"340":[2,1],"596":[4,1],"852":[4,1],"4":[1,1],"260":[2,1],"516":[4,1],"1075":[1,1],"1331":[2,1],"1587":[4,1],"34":[1,1],"290":[2,1],"546":[4,1],"802":[4,1],"161":[1,1],"417":[2,1],"673":[4,1],"929":[4,1],"45":[1,1],"301":[2,1],"557":[4,1],"813":[4,1],"77":[1,1],"333":[2,1],"589":[4,1],"845":[4,1],"1194":[1,1],"1450":[2,1],"1706":[4,1],"1247":[1,1],"1503":[2,1],"1759":[4,1],"1257":[1,1],"1513":[2,1],"1769":[4,1],"215":[1,1],"471":[2,1],"727":[4,1],"1":[1,1],"257":[2,1],"513":[4,1],"1116":[1,1],"1372":[2,1],"1628":[4,1],"239":[3,1],"495":[6,1],"751":[12,1],"1007":[12,1],"41":[1,1],"297":[2,1],"553":[4,1],"1253":[1,1],"1509":[2,1],"1765":[4,1],"165":[1,1],"421":[2,1],"677":[4,1],"1078":[1,1],"1334":[2,1],"1590":[4,1],"1124":[1,1],"1380":[2,1],"1636":[4,1],"211":[1,1],"467":[2,1],"723":[4,1],"7":[2,1],"263":[4,1],"519":[8,1],"30":[1,1],"286":[2,1],"542":[4,1],"798":[4,1],"15":[1,1],"271":[2,1],"527":[4,1],"142":[1,1],"398":[2,1],"654":[4,1],"1041":[1,1],"1297":[2,1],"1553":[4,1],"775":[4,1],"1173":[1,1],"1429":[2,1],"1685":[4,1],"131":[1,1],"387":[2,1],"643":[4,1],"1222":[1,1],"1478":[2,1],"1734":[4,1],"242":[1,1],"498":[2,1],"754":[4,1],"1010":[4,1],"78":[1,1],"334":[2,1],"590":[4,1],"846":[4,1],"175":[1,1],"431":[2,1],"687":[4,1],"943":[4,1],"1031":[1,1],"1287":[2,1],"1543":[4,1],"1236":[1,1],"1492":[2,1],"1748":[4,1],"167":[1,1],"423":[2,1],"679":[4,1],"1046":[1,1],"1302":[2,1],"1558":[4,1],"1180":[1,1],"1436":[2,1],"1692":[4,1],"119":[1,1],"375":[2,1],"631":[4,1],"1050":[1,1],"1306":[2,1],"1562":[4,1],"1235":[1,1],"1491":[2,1],"1747":[4,1],"173":[1,1],"429":[2,1],"685":[4,1],"941":[4,1],"176":[1,1],"432":[2,1],"688":[4,1],"58":[1,1],"314":[2,1],"570":[4,1],"826":[4,1],"147":[1,1],"403":[2,1],"659":[4,1],"915":[4,1],"205":[1,1],"461":[2,1],"717":[4,1],"973":[4,1],"172":[1,1],"428":[2,1],"684":[4,1],"221":[1,1],"477":[2,1],"733":[4,1],"989":[4,1],"191":[1,1],"447":[2,1],"703":[4,1],"959":[4,1],"81":[1,1],"337":[2,1],"593":[4,1],"12":[1,1],"268":[2,1],"524":[4,1],"780":[4,1],"1073":[1,1],"1329":[2,1],"1585":[4,1],"1108":[1,1],"1364":[2,1],"1620":[4,1],"246":[1,1],"502":[2,1],"758":[4,1],"90":[1,1],"346":[2,1],"602":[4,1],"3324":[2,1],"3580":[4,1],"3836":[8,1],"2058":[1,1],"2314":[2,1],"2570":[4,1],"2199":[1,1],"2455":[2,1],"2711":[4,1],"2967":[4,1],"2059":[2,1],"2315":[4,1],"2571":[8,1],"2827":[4,1],"3087":[1,1],"3343":[2,1],"3599":[4,1],"2233":[1,1],"2489":[2,1],"2745":[4,1],"3001":[4,1],"2141":[1,1],"2397":[2,1],"2653":[4,1],"2909":[4,1],"2184":[2,1],"2440":[4,1],"2696":[8,1],"2952":[4,1],"2143":[1,1],"2399":[2,1],"2655":[4,1],"2911":[4,1],"3147":[1,1],"3403":[2,1],"3659":[4,1],"2081":[1,1],"2337":[2,1],"2593":[4,1],"2849":[4,1],"3175":[1,1],"3431":[2,1],"3687":[4,1],"3189":[2,1],"3445":[4,1],"3701":[8,1],"2072":[2,1],"2328":[4,1],"2584":[8,1],"2840":[8,1],"2185":[1,1],"2441":[2,1],"2697":[4,1],"2953":[4,1],"3287":[1,1],"3543":[2,1],"3799":[4,1],"2251":[1,1],"2507":[2,1],"2763":[4,1],"3146":[1,1],"3402":[2,1],"3658":[4,1],"3210":[2,1],"3466":[4,1],"3722":[8,1],"3204":[1,1],"3460":[2,1],"3716":[4,1],"2053":[1,1],"2309":[2,1],"2565":[4,1],"2821":[4,1],"3243":[1,1],"3499":[2,1],"3755":[4,1],"3130":[1,1],"3386":[2,1],"3642":[4,1],"2264":[1,1],"2520":[2,1],"2776":[4,1],"3032":[4,1],"3273":[1,1],"3529":[2,1],"3785":[4,1],"2061":[1,1],"2317":[2,1],"2573":[4,1],"2829":[4,1],"3261":[1,1],"3517":[2,1],"3773":[4,1],"3233":[1,1],"3489":[2,1],"3745":[4,1],"2149":[1,1],"2405":[2,1],"2661":[4,1],"3234":[1,1],"3490":[2,1],"3746":[4,1],"3309":[1,1],"3565":[2,1],"3821":[4,1],"3251":[1,1],"3507":[2,1],"3763":[4,1],"3198":[1,1],"3454":[2,1],"3710":[4,1],"3199":[1,1],"3455":[2,1],"3711":[4,1],"3090":[1,1],"3346":[2,1],"3602":[4,1],"2103":[1,1],"2359":[2,1],"2615":[4,1],"3187":[1,1],"3443":[2,1],"3699":[4,1],"3318":[1,1],"3574":[2,1],"3830":[4,1],"2132":[1,1],"2388":[2,1],"2644":[4,1],"2900":[4,1],"2052":[1,1],"2308":[2,1],"2564":[4,1],"3123":[1,1],"3379":[2,1],"3635":[4,1],"2082":[1,1],"2338":[2,1],"2594":[4,1],"2850":[4,1],"2209":[1,1],"2465":[2,1],"2721":[4,1],"2977":[4,1],"2093":[1,1],"2349":[2,1],"2605":[4,1],"2861":[4,1],"2125":[1,1],"2381":[2,1],"2637":[4,1],"2893":[4,1],"3242":[1,1],"3498":[2,1],"3754":[4,1],"3295":[1,1],"3551":[2,1],"3807":[4,1],"3305":[1,1],"3561":[2,1],"3817":[4,1],"2263":[1,1],"2519":[2,1],"2775":[4,1],"2049":[1,1],"2305":[2,1],"2561":[4,1],"3164":[1,1],"3420":[2,1],"3676":[4,1],"2287":[3,1],"2543":[6,1],"2799":[12,1],"3055":[12,1],"2089":[1,1],"2345":[2,1],"2601":[4,1],"3301":[1,1],"3557":[2,1],"3813":[4,1],"2213":[1,1],"2469":[2,1],"2725":[4,1],"3126":[1,1],"3382":[2,1],"3638":[4,1],"3172":[1,1],"3428":[2,1],"3684":[4,1],"2259":[1,1],"2515":[2,1],"2771":[4,1],"2055":[2,1],"2311":[4,1],"2567":[8,1],"2078":[1,1],"2334":[2,1],"2590":[4,1],"2846":[4,1],"2063":[1,1],"2319":[2,1],"2575":[4,1],"2190":[1,1],"2446":[2,1],"2702":[4,1],"3089":[1,1],"3345":[2,1],"3601":[4,1],"2823":[4,1],"3221":[1,1],"3477":[2,1],"3733":[4,1],"2179":[1,1],"2435":[2,1],"2691":[4,1],"3270":[1,1],"3526":[2,1],"3782":[4,1],"2290":[1,1],"2546":[2,1],"2802":[4,1],"3058":[4,1],"2126":[1,1],"2382":[2,1],"2638":[4,1],"2894":[4,1],"2223":[1,1],"2479":[2,1],"2735":[4,1],"2991":[4,1],"3079":[1,1],"3335":[2,1],"3591":[4,1],"3284":[1,1],"3540":[2,1],"3796":[4,1],"2215":[1,1],"2471":[2,1],"2727":[4,1],"3094":[1,1],"3350":[2,1],"3606":[4,1],"3228":[1,1],"3484":[2,1],"3740":[4,1],"2167":[1,1],"2423":[2,1],"2679":[4,1],"3098":[1,1],"3354":[2,1],"3610":[4,1],"3283":[1,1],"3539":[2,1],"3795":[4,1],"2221":[1,1],"2477":[2,1],"2733":[4,1],"2989":[4,1],"2224":[1,1],"2480":[2,1],"2736":[4,1],"2106":[1,1],"2362":[2,1],"2618":[4,1],"2874":[4,1],"2195":[1,1],"2451":[2,1],"2707":[4,1],"2963":[4,1],"2253":[1,1],"2509":[2,1],"2765":[4,1],"3021":[4,1],"2220":[1,1],"2476":[2,1],"2732":[4,1],"2269":[1,1],"2525":[2,1],"2781":[4,1],"3037":[4,1],"2239":[1,1],"2495":[2,1],"2751":[4,1],"3007":[4,1],"2129":[1,1],"2385":[2,1],"2641":[4,1],"2060":[1,1],"2316":[2,1],"2572":[4,1],"2828":[4,1],"3121":[1,1],"3377":[2,1],"3633":[4,1],"3156":[1,1],"3412":[2,1],"3668":[4,1],"2294":[1,1],"2550":[2,1],"2806":[4,1],"2138":[1,1],"2394":[2,1],"2650":[4,1]},"steps":1},"outlived":[[100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0],[33.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],"recent":[[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0],[33.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]]]}
\.
COPY public.snapshots (learner, part, content) FROM stdin;
3	tallies-1	\\x7801ed5adb6e1c390efd977e36162552972aff8ae1078fd3d918ebd803db996060e4dff788a28aa717c1c2c6bc1682045ddd14451e9287942aefa79f0f4f5f9e7f9eaeb52ecbbf96abd3d38fef7f9c5f4ed749331efa2f695d965432feedbf7f39df3fbc3e3c3fbde287255d9d1eefdecea76bfc70fff8fc7afed2bfc5c3cbf9ede1657ffa727ebcfb1b0b6e54af96dffdb9bd3abdbddc7dfdfa707fba7e3fddddbf8d0dde4fafdf9e5fdefa77cf5fbf9e5da16ffa8aefcdc8fbe7fed18cfbe3a1dbf57e4a79a95aa59cae6bfbf50b463e3ffdfb9f6881dd43675b36ecfaabeb7c7d3bff89cfb276545effbc7b827f0655ce8b41c5b8c1c197f3fdf9c97cf9f6fc0300bf9f147202e1fed91dad6d1aab8a3d4ca2ac26317cc0de88c1dddfe625d62fe3c7df2f47282050bb2cadfe793effa77f2505dbff9fcdedf7f43f8bbf3f3fbd7debdf01dd05f8fecef26cf83c3cf538fed5930326dfbd7cb7c8dc9f1f1f4788a4c1b01bb94ac02615153ce4f1d0d6150feb78808137c93e4a8d054548bec04897c94bc3e7a1b456c5e7a1734b88dbd4dfc58788d42e3e448a74f1b16b6b24be687f183624d9e0f46eb5edec56affd872195736c51b7d8622b6451ff38c435f70ddce80eaa5bb4d6aec6d56b38af5b385f7360b52d799737335dbd5939d587352be193968d9cd4424ed6145668182d6b185d3219bd84784ad2b773e874edab871da91aa8ee5b22bc921260a91a622328d2bdf3b8f5ac9f7133643c6e868c678ec6debac5d6d5d01e3b6f8476128e73e638378ab32c81412e81414b8101d0ec51997e97303cd51496a7547b201d919cfa1a47a4b6bec61d49a5c7deb5e5446b6a8d357dfb21239637436d4911f0d6bae91373ca9094294552b31a72b165eddb4d4fb46fe7f6962db24d5258985b18d824ecdbd6904fd2b979aacd6b944b6a1636df3da0961a50175b3c449aad757149b120655a911a2d49894a3571ad262e5674b7dd442d1dc5e178b54d7cc7d4d975f72387e75015aea71111477184c451bc8809e71662121ea78bec4a2548b177baddb4542da1a66d16d49936448c10a34458cc6a1713b37a46d8127768334618426a8430640a116842e90618ca0554a980c009647e1132bf59b28d0d2d5b7cc3dc17f8865b977791d2f11e9f7b6e0d69a9246d793924d2d228e75429e7ca1a45a2a469234d99f65d625f14f4be73b65a1b7656aab54d3a2e6e67d8a09660ee962598bb4509d688c38c7c5ddcc8d7c5897c53b2a2f46066cb93b102551d0e24c9a117d9d4b3618a59d639626256b9b662664d312bae2126c67c432ab780b519f9bbaa1da4a1d3dd204f13d870174a4a2402968c521a24ad36100c8eaef679507472f316cb767fb2e6e2b961bdc537a7669cc41ea6a77dc8db01a93d62ee857d764f253cad162697595ab7d655a9a5935b552c9f5c0c312031eb672e86c975df51acd67c47abb521d46c5819aa829a84eabad8c4333a8846c1891196236095ef4a98ae224785e259389e441a4a9c518932d242c863700a3b5321ec9b95e544c5cac6c1cb56371315236d17b3e21d526ab53b846a265e131b11a72a0b8aab6a1694a14ac8914c8eb40b47a869537439b81cdb95b82211e964e29c4a94b3b1d90bf986c30583c662624932bdb3b1677a6713a103652933a4b2a58c037531df9ab9ae4a8ddb5c55295178e89a914529d3388a56477c68693794a9f9ee3b9a5b6ed5c20d4cb981156e60a29188296f516fa9197fb9364a19ce984a09b359264ef9e0996cc70eb7d04e1d43c6fc762752afd32152ac730d91d51a97ab243acdc4a695c874a3f9506cecf4b0d0b0d66858dba881607cd9b9221b194e93bb6dc306313e729dc64743a659db18321bb58d6478babcd9eff266bfcb93fd3667392436a2392436593b0c61a5d860ea22c67443a4d1e08e864ce39a72b1178a5d4a0b136a8d70a031f4941c9a85b2b8501237ca61e35ff7c1c4878195fab92a1d33d48edebe018e2f3d7106a32282619428e508fa1b1995e85825998e5520d69ecf6efb4663145447fb81ea683f50ddd7b8052bd1b12e4614333c4614c3372d6681ef237c80cb7482934653046e1dc8b671381baad17d8390641ccea60bd634fd21d9f4362c10dc8784a7d5e6377761a3014ec02910dbf7210caae136f721dc807b376746942a4fb9f464a1e40504e442a1f495954e86cac4adccdccad4ad8940d4cc20360371a60bcd33a23ccf14836ac6d4a0f2073ea600c4a03f9c85ba0b1310eaa5d04c8014ce837691077434c03d0e01d2688400bc41959aa9a8006f7406156b8f9e6fd96e69866d98e23a250c7f54ec7a62068ba6746d34a623fd390f68149342a398acc677be8f50eee0362572072d28ea47130d42aa340969a55148c438c633b118c7782a37bbb3f24d17bab352212ed3425ca68db84c163a2ea0b609f8427c0fe7ba0bd3395aa37c78543e3c2ad7b6726d2bd736caacab76e7b2352277aeda3e73533a0701d15ec11ee06649e1626af1f1988ef8b8d8657c28df94f34d2ff3cd06b09921746d820c090e5126556552855810174ceb6b5c9b12dfe3aa3b0616242fe71b736f25ee45a1536565aeac4a95856365f405dc1a44b342fb0817705141bd526df29851c8d4d3b77e393c0b7d31b6f4c881f1f790a030628de21e8bdcb641cf43526d9e1a910327b20574b12317173bab8d6abe4628dae8b7bdb2dcea46d58849bf4335f731869d56d34d27cee9519a389644e404c7b1dd0551ba1dc2018754af44de68dbe10f1236d00105103ae3fed693a2585ace84a56b2f559ad0b4986d538c66343045602de3c43501a1530d888f6a6ea876b1a1da8b2911ef6826ded14abc2383e3c7115806c78f33b00c8ef7632ff631147da7c51ad51e078a5da56e0fc77b1c767c82a01086eeebcc047b706d7cd3267cd3865ca406a296710e63b58c9b8ed37c0bc72976952e0d71674830162bce1d6dca9ee1b7ff322eabdcea715bb5b7e4a8547067542ab6a1aae3c31ce89be20d1e0220be4fe17827621e74ee8ec134949807251cfec0800809088afc59e9acaf3ce66ba6395f79d09764753fe36375ef16549bfb1d78be8a43d70a43d1b5882285fd29eccf7ae10f0d05a8e1083d6ab86b9b1650e8f116218a13277682371375a1bb76743c8c1bbbb090a7aae42926df00118351df67e6355d286aa31b45a06b3533de37f16516f23a9807ad85b4a1a1edce2172dded09afa5b26f9a6926464ba6144b744a078d750c2654e69c6be3970a70341256f9a5023c0d10b5d895ecd0064f09444e245c0746a103ebae60626d39ea0f4277568217c26168bbb8b3320c3cf9f01a36c42abde3008d51e813bd8ec041a947ce31e0d711b2d1780a3e084f31c55235369a1471a311798014eb56cfc2a05790709b33deee375d6cbc6f98e6d00b075db81df1fb23e1f747c2ef8f70b88a4442950405a04a8202308392d58b4dcb13519b96dd9c62d4e9f159e96001eeed0ac61a9c7922c05a29c0385f469d2abf5c527eb92442192f85325e56ca78cc354caab6c60dad3448c48e42d951f6e4c0fbe2fe76fdb5bf6abf3a3dff787bc47b64fcd7829b1bbcd1c6ebf67ffcefed15fe2b021475651ffc7b8bd7d4f315fecdcdcd07574dedd8f0b32bb0e4d36b8e5d3e8bf281d881d82710000b1c55f961ceecec7720f669163f72ec131579e4186aece8629fcd9803b103b14f207074b1a38b7dfcac683de960984fd4d781d8c13007c31c0cf371048e7a39eae5e3d972f497a35e8e7a39eae5e308dcdedefefa2f191833a7
\.
COPY public.unvacuumed (id, cause) FROM stdin;
\.
SELECT pg_catalog.setval('public.learners_id_seq', 4, true);
ALTER TABLE ONLY public.action_sets
    ADD CONSTRAINT action_sets_pkey PRIMARY KEY (learner, id);
ALTER TABLE ONLY public.belated_version
    ADD CONSTRAINT belated_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (learner, number);
ALTER TABLE ONLY public.learners
    ADD CONSTRAINT learners_name_key UNIQUE (name);
ALTER TABLE ONLY public.learners
    ADD CONSTRAINT learners_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.retired
    ADD CONSTRAINT retired_pkey PRIMARY KEY (learner);
ALTER TABLE ONLY public.snapshots
    ADD CONSTRAINT snapshots_pkey PRIMARY KEY (learner, part);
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
